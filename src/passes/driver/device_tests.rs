//! What the driver does about a step that would harm a device. Each device's own tests hold its rules.

use super::{Driver, Plan, State};
use crate::devices::Device;
use crate::infer::Assumptions;
use crate::passes::{Remedy, testing};
use crate::schema::Format;

/// Micro and XNNPACK have no RELU_0_TO_1, which these two operators become.
const CLAMP: &str = "in x: f32[1,8]; low = RELU(x); y = MINIMUM(low, 1.0)";
/// If `first` served for `again` too, it would still be alive while `wide` is.
const TWINS: &str = "in x: f32[1,1024]
        first = CONCATENATION(x, x, x, x, x, x, x, x) axis=0; a = SUM(first, [0]) keep_dims=true
        wide = CONCATENATION(a, a, a, a, a, a, a, a) axis=0; b = SUM(wide, [0]) keep_dims=true
        again = CONCATENATION(x, x, x, x, x, x, x, x) axis=0; c = REDUCE_MAX(again, [0]) keep_dims=true
        y = ADD(b, c); out y";

/// The driver once it has settled, and the harms that its steps own up to.
fn settle(passes: &str, device: Option<&str>, text: &str) -> (Driver, Vec<String>) {
    let mut driver = driver(passes, device, text);
    let harms = driver.by_ref().flat_map(|step| step.harms).collect();
    (driver, harms)
}

fn driver(passes: &str, device: Option<&str>, text: &str) -> Driver {
    let model = testing::fixture(text);
    let facts = crate::ops::infer(&model, Assumptions::default());
    let device = device.map(|name| Device::named(name).unwrap());
    let names: Vec<_> = passes.split(',').map(String::from).collect();
    Driver::new(State { model, facts }, Plan::from_names(&names, device, Format::Tflite, 0).unwrap())
}

fn operators(driver: &Driver) -> String {
    let graph = &driver.state().model.subgraphs[0];
    graph.order().into_iter().map(|id| graph.node(id).title()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_default_step_that_harms_a_device_is_blocked_and_its_remedy_allows_it() {
    let text = format!("{CLAMP}; out y");
    let (driver, _) = settle("default", None, &text);
    assert_eq!(operators(&driver), "RELU MINIMUM");
    let [blocked] = driver.blocked() else { panic!("one step is blocked") };
    assert!(blocked.reason.predicate.contains("XNNPACK would leave the RELU_0_TO_1 to the CPU"));
    let Some(Remedy::Device(device)) = blocked.reason.remedy else { panic!("a device allows it") };
    assert_eq!(operators(&settle("default", Some(device), &text).0), "RELU_0_TO_1");
}

#[test]
fn the_chosen_device_still_counts() {
    let (driver, _) = settle("default", Some("micro"), &format!("{CLAMP}; out y"));
    assert_eq!(operators(&driver), "RELU MINIMUM");
    assert!(driver.blocked()[0].reason.predicate.contains("TFLite Micro would refuse the RELU_0_TO_1"));
    assert_eq!(driver.blocked()[0].reason.remedy, Some(Remedy::Insist("fuse-clamp")));
}

#[test]
fn a_named_pass_goes_ahead_and_says_which_devices_it_harms() {
    let (driver, harms) = settle("default,fuse-clamp", None, &format!("{CLAMP}; out y"));
    assert_eq!(operators(&driver), "RELU_0_TO_1");
    for device in ["XNNPACK", "TFLite Micro"] {
        assert!(harms.iter().any(|harm| harm.contains(device)), "{harms:?}");
    }
}

#[test]
fn a_device_that_fails_anyway_does_not_count_but_one_that_lacks_a_custom_kernel_does() {
    let harms_micro = |rest: &str| {
        let (_, harms) = settle("fuse-clamp", None, &format!("{CLAMP}; {rest}; out z"));
        harms.iter().any(|harm| harm.contains("Micro"))
    };
    assert!(!harms_micro("z = POW(y, y)"));
    assert!(harms_micro("z: f32[1,8] = CUSTOM:Mine(y)"));
}

#[test]
fn a_step_that_keeps_a_large_tensor_alive_is_blocked_for_the_arena() {
    let (driver, _) = settle("default", None, TWINS);
    assert!(driver.blocked().iter().any(|blocked| blocked.reason.predicate.contains("larger arena")));
    assert_eq!(operators(&driver).matches("CONCATENATION").count(), 3);
    assert_eq!(operators(&settle("default", Some("cpu"), TWINS).0).matches("CONCATENATION").count(), 2);
}

#[test]
fn an_audit_of_many_steps_holds_back_the_harmful_one_alone() {
    // Of the steps before and after the harmful one, each takes an operator away.
    let dead: String = (0..20).map(|at| format!("dead{at} = NEG(x)\n")).collect();
    let text = TWINS.replace("y = ADD(b, c)", &format!("{dead} sum = ADD(b, c); y = RELU(sum)"));
    let mut audited = driver("default", None, &text);
    audited.guard.use_up_budget();
    while let Some(step) = audited.next() {
        assert_eq!(audited.state().model.operator_count(), step.operators);
    }
    assert_eq!(operators(&audited), "CONCATENATION SUM CONCATENATION SUM CONCATENATION REDUCE_MAX ADD");
    assert!(audited.blocked().iter().any(|blocked| blocked.reason.predicate.contains("larger arena")));

    let mut named = driver("default,remove-common-subexpressions", None, &text);
    named.guard.use_up_budget();
    let harms: Vec<_> =
        named.flat_map(|step| step.harms.into_iter().map(|harm| (step.pass.name, harm))).collect();
    assert!(
        matches!(&harms[..], [("remove-common-subexpressions", harm)] if harm.contains("arena")),
        "{harms:?}"
    );
}

#[test]
fn a_device_that_fails_only_from_python_still_counts() {
    let text = "in bytes: u8[1,8]@0.1,128; x = DEQUANTIZE(bytes); up = ADD(x, 3.0) act=RELU6
        gate = MUL(up, 0.16666667); y = MUL(x, gate); out y";
    let (_, harms) = settle("fuse-hard-swish", None, text);
    assert!(harms.iter().any(|harm| harm.contains("onert")), "{harms:?}");
}
