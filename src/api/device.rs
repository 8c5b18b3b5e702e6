//! Devices, as callers see them.

use serde::Serialize;

use crate::devices::{Device, Kind};
use crate::error::Error;
use crate::schema::Format;

/// A runtime, delegate or compiler that Fuselens knows the rules of.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct DeviceInfo {
    pub name: &'static str,
    /// How a sentence names it.
    pub title: &'static str,
    /// The release that its rules describe.
    pub release: &'static str,
    /// The formats that it reads, its own first.
    pub formats: Vec<Format>,
    /// Whether LiteRT's own kernels run what it leaves.
    pub is_delegate: bool,
    /// A compiler counts only when it is chosen.
    pub is_compiler: bool,
}

impl DeviceInfo {
    pub(super) fn of(device: &Device) -> DeviceInfo {
        DeviceInfo {
            name: device.name,
            title: device.title,
            release: device.release,
            formats: device.formats.to_vec(),
            is_delegate: device.is_delegate(),
            is_compiler: matches!(device.kind, Kind::Compiler),
        }
    }
}

pub(super) fn named(name: &str) -> Result<&'static Device, Error> {
    Device::named(name).map_err(Error::wrong_call)
}
