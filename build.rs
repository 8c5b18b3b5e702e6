//! From the `.schema` files, lists the operator codes for `src/schema/op.rs`, and the operators' options for
//! the macros in `src/schema/options.rs`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

const SCHEMAS: [&str; 2] = ["src/schema/generated/tflite.schema", "src/schema/generated/circle.schema"];

/// Views for code that serves several tables. Each stands for all the tables that have the option beside
/// it, and offers the options that those tables have in common.
const SHARED_VIEWS: [(&str, &str); 19] = [
    ("Activated", "fused_activation_function"),
    ("AddOrSub", "pot_scale_int16"),
    ("AlongAxis", "axis"),
    ("AnyLSTM", "cell_clip"),
    ("AnySplit", "num_splits"),
    ("ArgMinMax", "output_type"),
    ("Bidirectional", "merge_outputs"),
    ("Blockwise", "block_size"),
    ("Dilated", "dilation_w_factor"),
    ("Hybrid", "asymmetric_quantize_inputs"),
    ("Loop", "cond_subgraph_index"),
    ("Norm", "epsilon"),
    ("Resize", "align_corners"),
    ("Sequence", "time_major"),
    ("StablehloIndexing", "index_vector_dim"),
    ("StablehloSlicing", "slice_sizes"),
    ("StablehloWindow", "window_strides"),
    ("Strided", "stride_w"),
    ("WithBody", "body_subgraph_index"),
];

/// Each option's name and Rust type.
type Options<'a> = BTreeSet<(&'a str, &'a str)>;

fn main() {
    SCHEMAS.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    let text = SCHEMAS.map(|path| fs::read_to_string(path).expect(path)).concat();
    // A table or an enum gets what it has in either format.
    let mut tables: BTreeMap<&str, Options> = BTreeMap::new();
    let mut enums: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for line in text.lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["enum", name, ref members @ ..] => enums.entry(name).or_default().extend(members),
            ["table", name, ref fields @ ..] if name.ends_with("Options") && !fields.is_empty() => {
                tables.entry(name).or_default().extend(fields.iter().map(|field| option(field)));
            }
            _ => {}
        }
    }

    let constant = |member: &&str| format!("pub const {});\n", member.replace('=', ": Op = Op("));
    write(
        "op_codes.rs",
        format!("impl Op {{\n{}}}", enums["BuiltinOperator"].iter().map(constant).collect::<String>()),
    );

    let mut code = String::new();
    for (name, members) in enums {
        if tables.values().flatten().any(|option| option.1 == name) {
            code +=
                &format!("enumeration!({name}: {});\n", Vec::from_iter(members).join(", ").to_uppercase());
        }
    }
    for (&table, options) in &tables {
        code += &view(table.trim_end_matches("Options"), Some(table), options);
    }
    for (name, marker) in SHARED_VIEWS {
        let sharing = tables.values().filter(|options| options.iter().any(|option| option.0 == marker));
        code += &view(name, None, &sharing.cloned().reduce(|a, b| &a & &b).expect(marker));
    }
    write("options.rs", code);
}

fn write(file: &str, code: String) {
    let folder = env::var_os("OUT_DIR").expect("set by Cargo");
    fs::write(Path::new(&folder).join(file), code).expect("a folder that can be written");
}

/// From `slot:name:kind/Enum=default`, where the last two may be missing.
fn option(field: &str) -> (&str, &str) {
    let parts: Vec<_> = field.split([':', '=']).collect();
    let rust_type = match parts[2].rsplit('/').next().expect("a kind") {
        "TensorType" => "DType",
        "text" => "Text",
        "bytes" => "Data",
        kind @ ("bool" | "f32" | "[f32]") => kind,
        list if list.starts_with('[') => "[i64]",
        enumeration if enumeration.starts_with(char::is_uppercase) => enumeration,
        _ => "i64",
    };
    (parts[1], rust_type)
}

fn view(name: &str, table: Option<&str>, options: &Options) -> String {
    let key = |(name, rust_type): &(&str, &str)| format!("{}: {rust_type} = {name:?}", name.to_uppercase());
    format!("view!({name}, {table:?}; {});\n", options.iter().map(key).collect::<Vec<_>>().join(", "))
}
