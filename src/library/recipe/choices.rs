//! One layer of a recipe.

use std::collections::BTreeMap;
use std::path::PathBuf;

use retarget_author::edit::Edit;
use retarget_core::error::Result;
use retarget_formats::toml::Item;

use crate::Fault;
use crate::options::*;

macro_rules! choices {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $default:expr, $read:expr, { key: $key:literal, $($rest:tt)* })*) => {
        /// Choices about clips, each of which may be left to an earlier layer of a [`Recipe`](super::Recipe).
        #[derive(Debug, Clone, Default, PartialEq)]
        #[non_exhaustive]
        pub struct Choices {
            $($(#[$doc])* pub $field: Option<$type>,)*
            /// Changes to the motion, which follow those of earlier layers.
            pub edits: Vec<Edit>,
            /// The one animation to take from a file of several. Without it, each is a clip.
            pub animation: Option<String>,
            /// The one actor to take from a file of several, by name or number. Without it, each that moves is a clip.
            pub actor: Option<String>,
            /// The frames a second of the take, in place of those that its file has or that are assumed.
            pub source_fps: Option<f64>,
            /// Files of corrections, which add to the earlier ones. Later ones win.
            pub maps: Vec<PathBuf>,
            /// Takes to calibrate by, which add to the earlier ones. A take uses the last that has its skeleton.
            pub references: Vec<PathBuf>,
            /// How much of each fault a clip may have, in the fault's [unit](Fault::unit).
            pub limits: BTreeMap<Fault, f32>,
        }

        impl Choices {
            /// The options that were chosen, with the default for whatever is left open.
            pub fn options(&self) -> Options {
                Options { $($field: self.$field.clone().unwrap_or($default),)* edits: self.edits.clone() }
            }

            /// Merges two layers. Where both choose, `later` wins, and its edits, maps and references are appended.
            pub(super) fn under(mut self, later: &Self) -> Self {
                $(self.$field = later.$field.clone().or(self.$field);)*
                self.edits.extend_from_slice(&later.edits);
                self.animation = later.animation.clone().or(self.animation);
                self.actor = later.actor.clone().or(self.actor);
                self.source_fps = later.source_fps.or(self.source_fps);
                self.maps.extend_from_slice(&later.maps);
                self.references.extend_from_slice(&later.references);
                self.limits.extend(&later.limits);
                self
            }

            /// Sets the option or limit that an item names. An unknown key is refused as not being `what`, and the help
            /// may suggest one of `other_keys` too.
            pub(super) fn read(&mut self, item: &Item, what: &str, other_keys: &[&str]) -> Result<()> {
                match &*item.key {
                    $($key => self.$field = Some($read(item)?),)*
                    "source-fps" => self.source_fps = Some(amount(item, "frames a second")?.into()),
                    key => {
                        let fault = Fault::ALL.into_iter().find(|fault| fault.limit_name() == key);
                        let keys = || [other_keys, &[$($key),*, "source-fps"], &Fault::ALL.map(Fault::limit_name)].concat();
                        let fault = fault.ok_or_else(|| item.unknown(what, &keys()))?;
                        self.limits.insert(fault, amount(item, fault.unit())?);
                    }
                }
                Ok(())
            }
        }
    };
}

option_table!(choices);

impl Choices {
    /// Sets an option or a limit by its key in a recipe, from a value without quotes.
    ///
    /// ```
    /// let mut choices = mocap_retarget::Choices::default();
    /// choices.set("root-motion", "in-place")?;
    /// assert_eq!(choices.options().root_motion, mocap_retarget::RootMotion::InPlace);
    /// # Ok::<(), mocap_retarget::Error>(())
    /// ```
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.read(&Item::from_text(key, value), "an option or a limit", &[])
    }
}
