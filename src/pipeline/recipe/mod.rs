//! A project file: which clips each take gives, and with which choices.
//!
//! A clip's [`Choices`] are layers, of which later ones win: the top of the file, each `[[override]]` that matches its
//! take, its own `[[clip]]`, and the caller's. [`parse`] reads the layers, a [`Pattern`] picks takes for them, and
//! [`Supplies`] opens the maps and references that they name.

mod choices;
mod parse;
mod pattern;
mod supplies;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use self::choices::Choices;
use self::pattern::Pattern;
pub(super) use self::pattern::split_at_wildcard;
pub(super) use self::supplies::Supplies;
use super::{Map, Options, SaveOptions, Take};
use crate::error::{Result, Warning, WarningKind};
use crate::formats::{files, text};

/// Options, maps and reference takes for a library, and the clips to cut from its takes. The default changes nothing.
///
/// ```toml
/// fps = 60                    # for every clip
///
/// [[override]]                # for some takes
/// match = "studio_b/**"
/// map = "studio_b.toml"
///
/// [[clip]]                    # a part of a take, in seconds
/// take = "session.bvh"
/// name = "walk"
/// from = 1.5
/// to = 4.0
/// ```
///
/// A [`Batch`](crate::Batch) applies one to many files. This applies it to one:
///
/// ```no_run
/// # use mocap_retarget::{Character, Recipe};
/// let recipe = Recipe::open("game.toml")?;
/// let hero = Character::open_with("hero.glb", &recipe.map()?)?;
/// let clips = recipe.clips("session.bvh")?;
/// let motions: Result<Vec<_>, _> = clips.iter().map(|(take, options)| hero.retarget(take, options)).collect();
/// hero.save_with(&motions?, "moves.glb", &recipe.save)?;
/// # Ok::<(), mocap_retarget::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Recipe {
    /// How the clips are added to the character's file.
    pub save: SaveOptions,
    /// Choices that win over all in the file, as the command's flags do.
    pub overriding: Choices,
    file: Option<PathBuf>,
    common: Choices,
    overrides: Vec<Rule>,
    cuts: Vec<Cut>,
}

/// Choices for some takes.
#[derive(Debug, Clone, Default)]
struct Rule {
    /// Without any, it is for every take.
    patterns: Vec<Pattern>,
    choices: Choices,
    line: String,
}

/// A `[[clip]]` entry. Times are in seconds.
#[derive(Debug, Clone, Default)]
struct Cut {
    rule: Rule,
    name: String,
    from: f64,
    to: Option<f64>,
}

/// The unit of work: a named clip from a file, with all that was chosen for it.
#[derive(Debug, Clone)]
pub(super) struct Order {
    pub take: PathBuf,
    pub name: String,
    /// None for the whole take.
    pub part: Option<Part>,
    pub choices: Choices,
}

/// The times of a [`Cut`], and where it was written.
#[derive(Debug, Clone)]
pub(super) struct Part {
    pub from: f64,
    pub to: Option<f64>,
    file: PathBuf,
    line: String,
}

impl Recipe {
    /// Reads a TOML file. The paths in it are relative to its folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        parse::recipe(&text::decode(&files::read(path)?), path)
    }

    /// The corrections to open the character with.
    pub fn map(&self) -> Result<Map> {
        Map::open_all(&self.character_maps())
    }

    /// Reads a take, and gives each of its clips with the options for it. A take that is not cut is one clip.
    pub fn clips(&self, take: impl AsRef<Path>) -> Result<Vec<(Take, Options)>> {
        let orders = self.orders(take.as_ref());
        let whole = Supplies::open(self, &orders)?.take(&orders[0])?;
        let clip = |order: &Order| Ok((order.cut(&whole)?.unwrap_or_else(|| whole.clone()), order.choices.options()));
        orders.iter().map(clip).collect()
    }

    pub(super) fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub(super) fn character_maps(&self) -> Vec<PathBuf> {
        [&self.common.maps[..], &self.overriding.maps].concat()
    }

    /// The clips of a take: at least one, and all with the same maps and references.
    pub(super) fn orders(&self, take: &Path) -> Vec<Order> {
        let normal = files::normal(take);
        let overrides = self.overrides.iter().filter(|rule| rule.matches(&normal));
        let shared = overrides.fold(self.common.clone(), |choices, rule| choices.under(&rule.choices));
        let order = |name: &str, part, choices: Choices| Order {
            take: take.to_owned(),
            name: name.to_owned(),
            part,
            choices: choices.under(&self.overriding),
        };
        let of_cut = |Cut { rule, name, from, to }: &Cut| {
            let part =
                Part { from: *from, to: *to, file: self.file.clone().unwrap_or_default(), line: rule.line.clone() };
            order(name, Some(part), shared.clone().under(&rule.choices))
        };
        let cuts: Vec<Order> = self.cuts.iter().filter(|cut| cut.rule.matches(&normal)).map(of_cut).collect();
        if cuts.is_empty() {
            return vec![order(&take.file_stem().unwrap_or_default().to_string_lossy(), None, shared)];
        }
        cuts
    }

    /// A warning if some entries pick none of these takes: their globs may be misspelt.
    pub(super) fn unused<'a>(&self, takes: impl Iterator<Item = &'a Path>) -> Option<(PathBuf, Warning)> {
        let file = self.file.clone()?;
        let takes: Vec<PathBuf> = takes.map(files::normal).collect();
        let rules = self.overrides.iter().chain(self.cuts.iter().map(|cut| &cut.rule));
        let idle = rules.filter(|rule| !takes.iter().any(|take| rule.matches(take)));
        let lines: Vec<&str> = idle.map(|rule| rule.line.as_str()).collect();
        let message = format!("no take matches the entry at {}; paths are relative to the recipe", lines.join(", "));
        (!lines.is_empty()).then(|| (file, Warning::new(WarningKind::Unused, message)))
    }
}

impl Rule {
    fn matches(&self, take: &Path) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.matches(take))
    }
}

impl Order {
    /// The files that it is made from, beside the character's.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        [&self.take].into_iter().chain(&self.choices.maps).chain(&self.choices.references).map(PathBuf::as_path)
    }

    /// Its part of the take; none if it is the `whole`, which is then not copied.
    pub fn cut(&self, whole: &Take) -> Result<Option<Take>> {
        let cut = |Part { from, to, file, line }: &Part| {
            whole.cut(&self.name, *from, *to).map_err(|error| error.in_file(file).at(line))
        };
        self.part.as_ref().map(cut).transpose()
    }
}
