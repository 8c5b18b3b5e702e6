//! Random graphs of layout changes, whose every step the driver checks by running it.

use fastrand::Rng;

use crate::graph::notation;
use crate::infer::Assumptions;
use crate::passes::layout::{inverse, permuted};
use crate::passes::{Driver, State, select, testing};
use crate::schema::Format;

fn list<T: std::fmt::Debug>(items: &[T]) -> String {
    format!("{items:?}").replace(' ', "")
}

/// The same number of elements, in up to four axes.
fn regrouped(shape: &[usize], rng: &mut Rng) -> Vec<usize> {
    let (mut left, mut sizes) = (shape.iter().product::<usize>(), Vec::new());
    for _ in 0..rng.usize(1..4) {
        let size =
            rng.choice((1..=left.min(6)).filter(|&size| left.is_multiple_of(size)).collect::<Vec<_>>());
        sizes.extend(size);
        left /= size.unwrap();
    }
    [sizes, vec![left]].concat()
}

fn random_model(rng: &mut Rng) -> String {
    let mut shapes = vec![(0..rng.usize(2..5)).map(|_| rng.usize(1..4)).collect::<Vec<_>>()];
    let (mut text, mut order) = (format!("in t0: f32{}\n", list(&shapes[0])), Vec::new());
    for next in 1..rng.usize(4..12) {
        let from = if rng.u8(..5) == 0 { rng.usize(..next) } else { next - 1 };
        let mut shape = shapes[from].clone();
        let (rank, axis) = (shape.len(), rng.usize(..shape.len()));
        let alike: Vec<_> = (0..next).filter(|&other| shapes[other] == shape).collect();
        let other = rng.choice(alike).unwrap();
        let call = match rng.u8(..14) {
            0..4 => {
                order = inverse(&order);
                if order.len() != rank || rng.u8(..3) == 0 {
                    order = (0..rank).collect();
                    rng.shuffle(&mut order);
                }
                shape = permuted(&shape, &order);
                format!("TRANSPOSE(t{from}, {})", list(&order))
            }
            4..7 => {
                let count = |shape: &[usize]| shape.iter().product::<usize>();
                let earlier = shapes[rng.usize(..next)].clone();
                shape = if count(&earlier) == count(&shape) && rng.bool() {
                    earlier
                } else {
                    regrouped(&shape, rng)
                };
                format!("RESHAPE(t{from}, {})", list(&shape))
            }
            7 | 8 => {
                let part: Vec<_> =
                    shape[axis..].iter().map(|&size| if rng.bool() { size } else { 1 }).collect();
                text += &format!("const c{next}: f32{} = random\n", list(&part));
                format!("SUB(c{next}, t{from})")
            }
            9 => format!("SUB(t{from}, t{other})"),
            10 => format!("SOFTMAX(t{from}) beta=1"),
            11 => {
                shape[axis] *= 2;
                format!("CONCATENATION(t{from}, t{other}) axis={axis}")
            }
            12 if rank > 1 && shape[rank - 2] < 8 => {
                shape[rank - 1] = shape[rank - 2];
                format!("BATCH_MATMUL(t{from}, t{other}) adj_y=true")
            }
            _ => {
                let keeps = rank == 1 || rng.bool();
                shape.splice(axis..=axis, keeps.then_some(1));
                format!("SUM(t{from}, [{axis}]) keep_dims={keeps}")
            }
        };
        text += &format!("t{next} = {call}\n");
        shapes.push(shape);
    }
    let last = shapes.len() - 1;
    if rng.bool() {
        format!("{text}out t{last}")
    } else {
        format!("{text}out t{last}, t{}", rng.usize(1..last))
    }
}

#[test]
fn random_layouts_settle_without_growing_or_changing_results() {
    let mut arranged = 0;
    for seed in 0..600 {
        let text = random_model(&mut Rng::with_seed(seed));
        let model = testing::fixture(&text);
        let mut operators = model.operator_count();
        let facts = crate::ops::infer(&model, Assumptions::default());
        let plan = testing::plan(select(&["default".into()]).unwrap(), Format::Circle);
        let mut driver = Driver::new(State { model, facts }, plan);
        for step in driver.by_ref() {
            let is_ours = super::PASSES.iter().any(|pass| pass.name == step.pass.name);
            assert!(!is_ours || step.operators <= operators, "{}\n{text}", step.summary);
            operators = step.operators;
            arranged += usize::from(is_ours);
        }
        let model = &driver.state().model;
        for blocked in driver.blocked() {
            let reason = blocked.reason.describe(&model.subgraphs[0]);
            assert!(
                !blocked.reason.is_bug(),
                "{}: {reason}\n{}from\n{text}",
                blocked.pass.name,
                notation::print(model)
            );
        }
    }
    assert!(arranged > 200, "{arranged}");
}
