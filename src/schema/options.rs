//! Typed views of the operators' options, which `build.rs` lists from the schema.
//!
//! Each options table has a view named after it, with a key for each option: `ReducerOptions` gives
//! `node.get(Reducer::KEEP_DIMS)` and `node.with(Reducer::KEEP_DIMS, true)`. Code that serves several tables
//! uses a shared view, such as `Strided` for convolutions and pools. The values stay in a [`Record`].

use std::fmt;
use std::marker::PhantomData;

use super::{DType, Format, Record, Schema, Text, Value};
use crate::data::Data;

/// One option, whose values are of type `T`. It prints as the option's name.
pub struct Key<T: ?Sized> {
    pub name: &'static str,
    /// `None` in a shared view.
    table: Option<&'static str>,
    value: PhantomData<fn(&T)>,
}

impl<T: ?Sized + OptionType> Key<T> {
    /// Without a table, an option reads as zero or empty, as in LiteRT, and an enum as `None`.
    pub fn read(self, options: Option<&Record>) -> T::Read<'_> {
        debug_assert!(options.is_none_or(|options| self.suits(options)), "{self} is from another table");
        T::read(options, self.name)
    }

    pub fn write(self, options: &mut Record, value: T::Written<'_>) {
        debug_assert!(self.suits(options), "{self} is from another table");
        options.set(self.name, T::to_value(value, options.table.format));
    }

    /// False where the record has an option of this name, but the key is that of another table.
    fn suits(self, options: &Record) -> bool {
        self.table.is_none_or(|table| table == options.table.name) || options.table.field(self.name).is_none()
    }
}

impl<T: ?Sized> Copy for Key<T> {}

impl<T: ?Sized> Clone for Key<T> {
    fn clone(&self) -> Key<T> {
        *self
    }
}

impl<T: ?Sized> fmt::Display for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// How an option's Rust type maps to the value that a record stores.
pub trait OptionType {
    type Read<'a>;
    type Written<'a>;
    fn read<'a>(options: Option<&'a Record>, name: &str) -> Self::Read<'a>;
    fn to_value(value: Self::Written<'_>, format: Format) -> Value;
}

/// Takes the option's type, the types that are written and read, and the conversion each way.
macro_rules! option_type {
    ($type:ty, $written:ty => $read:ty, $get:expr, $put:expr) => {
        impl OptionType for $type {
            type Read<'a> = $read;
            type Written<'a> = $written;

            fn read<'a>(options: Option<&'a Record>, name: &str) -> $read {
                let get: fn(&'a Record, &str) -> $read = $get;
                options.map(|options| get(options, name)).unwrap_or_default()
            }

            fn to_value<'a>(value: Self::Written<'a>, format: Format) -> Value {
                let put: fn($written, Format) -> Value = $put;
                put(value, format)
            }
        }
    };
}

option_type!(i64, i64 => i64, Record::int, |number, _| number.into());
option_type!(bool, bool => bool, Record::flag, |flag, _| flag.into());
option_type!(f32, f32 => f32, Record::float, |number, _| number.into());
option_type!([i64], &'a [i64] => &'a [i64], Record::ints, |list, _| Value::Ints(list.to_vec()));
option_type!([f32], &'a [f32] => &'a [f32], Record::floats, |list, _| Value::Floats(list.to_vec()));
option_type!(Text, Text => Text, Record::text, |text, _| Value::Text(text));
option_type!(Data, Data => Option<&'a Data>, Record::bytes, |data, _| Value::Bytes(data));
option_type!(DType, DType => Option<DType>, |options, name| Some(options.dtype(name)), |dtype, format| {
    Value::Int(dtype.code(format).expect("a type that the format has").into())
});

macro_rules! view {
    ($view:ident, $table:expr; $($key:ident: $type:ty = $name:literal),+) => {
        pub struct $view;

        impl $view {
            $(pub const $key: Key<$type> = Key { name: $name, table: $table, value: PhantomData };)+
        }
    };
}

/// An enum wraps its number, so that it keeps a member that is newer than our schema.
macro_rules! enumeration {
    ($enum:ident: $($member:ident = $number:literal),+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $enum(pub i64);

        impl $enum {
            $(pub const $member: $enum = $enum($number);)+
        }

        impl fmt::Display for $enum {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                match Schema::in_either_format(|schema| schema.enumeration(stringify!($enum))?.name(self.0)) {
                    Some(name) => f.write_str(name),
                    None => write!(f, "UNKNOWN({})", self.0),
                }
            }
        }

        option_type!($enum, $enum => Option<$enum>,
            |options, name| Some($enum(options.int(name))), |member, _| member.0.into());
    };
}

pub use generated::*;

/// A window's options along the height, then the width.
pub const STRIDES: [Key<i64>; 2] = [Strided::STRIDE_H, Strided::STRIDE_W];
pub const DILATIONS: [Key<i64>; 2] = [Dilated::DILATION_H_FACTOR, Dilated::DILATION_W_FACTOR];
pub const POOL_SIZES: [Key<i64>; 2] = [Pool2D::FILTER_HEIGHT, Pool2D::FILTER_WIDTH];

#[expect(dead_code, clippy::upper_case_acronyms, reason = "the whole schema, under the schema's names")]
mod generated {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/options.rs"));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Node;
    use crate::schema::Op;

    #[test]
    fn an_absent_option_has_its_default_but_an_absent_table_gives_zero() {
        let conv = Node::new(Op::CONV_2D, &[], &[]);
        let read = |node: &Node| (node.get(Conv2D::DILATION_W_FACTOR), node.get(Strided::PADDING));
        assert_eq!(read(&conv), (1, Some(Padding::SAME)));
        for options in [None, Node::new(Op::DEPTHWISE_CONV_2D, &[], &[]).options] {
            let node = Node { options, ..conv.clone() };
            assert_eq!(read(&node), (0, None));
            assert_eq!(read(&node.with(Strided::PADDING, Padding::VALID)), (0, Some(Padding::VALID)));
        }
    }

    #[test]
    fn values_are_stored_as_the_schema_numbers_them() {
        let stored = |node: Node| format!("{:?}", node.options.unwrap());
        let arg_max = Node::new(Op::ARG_MAX, &[], &[]).with(ArgMax::OUTPUT_TYPE, DType::I64);
        assert_eq!(stored(arg_max), "ArgMaxOptions {output_type: INT64}");
        let pad = Node::new(Op::MIRROR_PAD, &[], &[]).with(MirrorPad::MODE, MirrorPadMode(7));
        assert_eq!(pad.get(MirrorPad::MODE).unwrap().to_string(), "UNKNOWN(7)");
        assert_eq!(stored(pad), "MirrorPadOptions {mode: unknown (7)}");
    }
}
