//! The list of ops.

use serde::Deserialize;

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

        /// An [`Op`] as the TOML reader takes it. Serde's own `tag` reads a copy of the table, without its lines.
        #[derive(Deserialize)]
        #[serde(remote = "Op", rename = "$op")]
        pub(super) enum OpTable {
            $(#[serde(rename = $name)] $options(super::$options),)*
        }

        $(impl From<super::$options> for Op {
            fn from(options: super::$options) -> Self {
                Self::$options(options)
            }
        })*

        impl Op {
            /// The names of all ops.
            pub const NAMES: &[&str] = &[$($name,)*];

            /// Its name, as a recipe spells it.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$options(_) => $name,)* }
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
    "hand" => Hand,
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
    "seat" => Seat,
    "mirror" => Mirror,
    "footprints" => Footprints,
    "loop" => Loop,
    "append" => Append,
    "blend" => Blend,
    "layer" => Layer,
    "smooth" => Smooth,
    "event" => Event,
}
