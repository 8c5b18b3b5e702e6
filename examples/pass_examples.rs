//! Prints each pass's example model, in the text notation, as a JSON object: `cargo run --example pass_examples`.

fn main() {
    println!("{}", serde_json::Value::from_iter(fuselens::pass_examples()));
}
