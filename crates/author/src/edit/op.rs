//! The list of ops.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::Apply;

macro_rules! ops {
    ($($name:literal => $options:ident,)*) => {
        /// What an [`Edit`](super::Edit) does, with its options.
        #[derive(Debug, Clone, PartialEq, Deserialize)]
        #[serde(tag = "op")]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = concat!("`op = \"", $name, "\"`")] #[serde(rename = $name)] $options(super::$options),)*
        }

        $(impl From<super::$options> for Op {
            fn from(options: super::$options) -> Self {
                Self::$options(options)
            }
        })*

        impl Op {
            /// As a recipe spells it.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$options(_) => $name,)* }
            }

            /// Each name as a choice of itself.
            pub fn names() -> Vec<(&'static str, &'static str)> {
                vec![$(($name, $name),)*]
            }

            /// Serde's own way with a tag reads a copy of the table, which has lost its line numbers.
            pub(super) fn read<'de, D: Deserializer<'de>>(name: &str, options: D) -> Result<Self, D::Error> {
                match name {
                    $($name => Deserialize::deserialize(options).map(Self::$options),)*
                    _ => Err(D::Error::unknown_variant(name, &[$($name,)*])),
                }
            }

            pub(super) fn options(&self) -> &dyn Apply {
                match self { $(Self::$options(options) => options,)* }
            }

            pub(super) fn options_mut(&mut self) -> &mut dyn Apply {
                match self { $(Self::$options(options) => options,)* }
            }
        }
    };
}

ops! {
    // Poses, constraints and physics.
    "key" => Key,
    "offset" => Offset,
    "still" => Still,
    "pin" => Pin,
    "aim" => Aim,
    "locus" => Locus,
    "reach" => Reach,
    "balance" => Balance,
    "contact" => Contact,
    "inbetween" => Inbetween,
    "flight" => Flight,
    "ragdoll" => Ragdoll,
    "springs" => Springs,

    // Time, space and combinations.
    "trim" => Trim,
    "speed" => Speed,
    "time-warp" => TimeWarp,
    "path" => Path,
    "stride" => Stride,
    "terrain" => Terrain,
    "mirror" => Mirror,
    "footprints" => Footprints,
    "loop" => Loop,
    "append" => Append,
    "blend" => Blend,
    "layer" => Layer,
    "smooth" => Smooth,
}
