//! What the driver does about a step that would harm a device. Each device's own tests hold its rules.

use super::{Driver, Plan, State};
use crate::devices::Device;
use crate::infer::Assumptions;
use crate::passes::{Remedy, testing};
use crate::schema::Format;

/// Micro and XNNPACK have no RELU_0_TO_1, which these two operators become.
const CLAMP: &str = "in x: f32[1,8]; low = RELU(x); y = MINIMUM(low, 1.0)";

/// The driver once it has settled, and the harms that its steps own up to.
fn settle(passes: &str, device: Option<&str>, text: &str) -> (Driver, Vec<String>) {
    let model = testing::fixture(text);
    let facts = crate::ops::infer(&model, Assumptions::default());
    let device = device.map(|name| Device::named(name).unwrap());
    let names: Vec<_> = passes.split(',').map(String::from).collect();
    let mut driver =
        Driver::new(State { model, facts }, Plan::from_names(&names, device, Format::Tflite, 0).unwrap());
    let harms = driver.by_ref().flat_map(|step| step.harms).collect();
    (driver, harms)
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
    // If `first` served for `again` too, it would still be alive while `wide` is.
    let text = "in x: f32[1,64]
        first = CONCATENATION(x, x, x, x, x, x, x, x) axis=0; a = SUM(first, [0]) keep_dims=true
        wide = CONCATENATION(a, a, a, a, a, a, a, a) axis=0; b = SUM(wide, [0]) keep_dims=true
        again = CONCATENATION(x, x, x, x, x, x, x, x) axis=0; c = REDUCE_MAX(again, [0]) keep_dims=true
        y = ADD(b, c); out y";
    let (driver, _) = settle("default", None, text);
    assert!(driver.blocked().iter().any(|blocked| blocked.reason.predicate.contains("larger arena")));
    assert_eq!(operators(&driver).matches("CONCATENATION").count(), 3);
    assert_eq!(operators(&settle("default", Some("cpu"), text).0).matches("CONCATENATION").count(), 2);
}
