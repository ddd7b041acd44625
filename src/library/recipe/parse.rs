//! From TOML to a recipe, with the line of every mistake. docs/recipes.md lists the keys.

use std::path::{Path, PathBuf};

use retarget_author::edit::{Edit, Op};
use retarget_core::error::Result;
use retarget_formats::toml::{Item, check_version, read};

use super::{Choices, Cut, Pattern, Recipe, Rule};
use crate::motion::FRAME_RATES;
use crate::{Align, Fault, FrameRate, Interpolation, RootMotion, SaveFormat};

/// The latest version of the format. It rises only if a key changes its meaning.
const VERSION: f64 = 1.0;

/// The keys that any table may hold, beside the limits.
const CLIP_KEYS: [&str; 7] = ["fps", "align", "contacts", "root-motion", "tolerance", "interpolation", "edit"];
/// Those about reading a take, which its clips share.
const TAKE_KEYS: [&str; 2] = ["map", "reference"];
const TOP_KEYS: [&str; 8] =
    ["version", "format", "allow-outside-files", "replace", "animation-only", "drop-animations", "override", "clip"];
const CUT_KEYS: [&str; 4] = ["take", "name", "from", "to"];

const ALIGNMENTS: [(&str, Align); 3] = [("start", Align::Start), ("travel", Align::Travel), ("none", Align::None)];
const ROOT_MOTIONS: [(&str, RootMotion); 3] =
    [("hips", RootMotion::Hips), ("root", RootMotion::Root), ("in-place", RootMotion::InPlace)];
const INTERPOLATIONS: [(&str, Interpolation); 2] = [("linear", Interpolation::Linear), ("cubic", Interpolation::Cubic)];

pub(crate) fn recipe(text: &str, path: &Path) -> Result<Recipe> {
    let help = "a recipe has lines such as align = \"travel\", each key once; write paths with /";
    read(text, path, help, |items| top(&items, path))
}

fn top(items: &[Item], path: &Path) -> Result<Recipe> {
    check_version(items, VERSION, "recipe")?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut recipe = Recipe { file: Some(path.to_owned()), ..Recipe::default() };
    for item in items {
        let entries = item.elements().into_iter();
        match item.key {
            "version" => {}
            "format" => recipe.format = Some(item.choice(&SaveFormat::ALL.map(|format| (format.extension(), format)))?),
            "allow-outside-files" => recipe.allow_outside_files = item.flag()?,
            "replace" => recipe.save.replace = item.flag()?,
            "animation-only" => recipe.save.animation_only = item.flag()?,
            "drop-animations" => recipe.save.drop_animations = item.flag()?,
            "override" => recipe.overrides = entries.map(|entry| rule(&entry, folder)).collect::<Result<_>>()?,
            "clip" => recipe.cuts = entries.map(|entry| cut(&entry, folder)).collect::<Result<_>>()?,
            _ => choose(&mut recipe.common, item, folder, "a recipe", &[&TOP_KEYS, &TAKE_KEYS])?,
        }
    }
    Ok(recipe)
}

fn rule(entry: &Item, folder: &Path) -> Result<(Vec<Pattern>, Rule)> {
    let mut takes = Vec::new();
    let mut rule = Rule { line: entry.line(), ..Rule::default() };
    for item in entry.items()? {
        match item.key {
            "match" => takes = patterns(&item, folder)?,
            _ => choose(&mut rule.choices, &item, folder, "an [[override]]", &[&["match"], &TAKE_KEYS])?,
        }
    }
    if takes.is_empty() {
        return Err(entry.error("this [[override]] has no match", "name its takes, as in match = \"runs/*.bvh\""));
    }
    Ok((takes, rule))
}

fn cut(entry: &Item, folder: &Path) -> Result<(Vec<Pattern>, Cut)> {
    let mut takes = vec![Pattern::new("*", folder)];
    let mut cut = Cut { rule: Rule { line: entry.line(), ..Rule::default() }, ..Cut::default() };
    let seconds = |item: &Item| item.number(0.0..=f64::MAX, "a number of seconds, from 0");
    for item in entry.items()? {
        match item.key {
            "take" => takes = patterns(&item, folder)?,
            "name" => cut.name = item.text()?.to_owned(),
            "from" => cut.from = seconds(&item)?,
            "to" => cut.to = Some(seconds(&item)?),
            key if TAKE_KEYS.contains(&key) => {
                return Err(item.error(format!("{key} applies to a whole take"), "put it in an [[override]]"));
            }
            _ => choose(&mut cut.rule.choices, &item, folder, "a [[clip]]", &[&CUT_KEYS])?,
        }
    }
    if cut.name.is_empty() {
        return Err(entry.error("this [[clip]] has no name", "give it one, as in name = \"walk\""));
    }
    if cut.to.is_some_and(|to| to < cut.from) {
        return Err(entry.error("this [[clip]] ends before it begins", "from and to are both times in the take"));
    }
    Ok((takes, cut))
}

/// Reads a key that several tables share. `own_keys` are the others that this `table` may hold.
fn choose(choices: &mut Choices, item: &Item, folder: &Path, table: &str, own_keys: &[&[&str]]) -> Result<()> {
    match item.key {
        "fps" if item.value.as_str() == Some("auto") => choices.frame_rate = Some(FrameRate::Auto),
        "fps" if item.value.as_str() == Some("source") => choices.frame_rate = Some(FrameRate::Source),
        "fps" => {
            let rate = item.number(FRAME_RATES, "\"auto\", \"source\" or a number from 1 to 1000")?;
            choices.frame_rate = Some(FrameRate::Fixed(rate));
        }
        "align" => choices.align = Some(item.choice(&ALIGNMENTS)?),
        "contacts" => choices.contacts = Some(item.flag()?),
        "root-motion" => choices.root_motion = Some(item.choice(&ROOT_MOTIONS)?),
        "tolerance" => choices.tolerance = Some(amount(item, "mm")?),
        "interpolation" => choices.interpolation = Some(item.choice(&INTERPOLATIONS)?),
        "edit" => {
            choices.edits = item.elements().iter().map(|entry| Edit::read(entry, folder)).collect::<Result<_>>()?
        }
        "animation" => choices.animation = Some(item.text()?.to_owned()),
        "map" => choices.maps = paths(item, folder)?,
        "reference" => choices.references = paths(item, folder)?,
        key if TOP_KEYS.contains(&key) => {
            return Err(item.error(format!("{key} applies to the whole recipe"), "put it above the first [[table]]"));
        }
        key if Op::names().iter().any(|&(name, _)| name == key) => {
            let help = format!("write it as an [[edit]] with op = {key:?}");
            return Err(item.error(format!("{key} is an edit, and no key of {table}"), help));
        }
        key => {
            let keys = own_keys
                .concat()
                .into_iter()
                .chain(CLIP_KEYS)
                .chain(["animation"])
                .chain(Fault::ALL.map(Fault::limit_name));
            let fault = Fault::ALL.into_iter().find(|fault| fault.limit_name() == key);
            let fault = fault.ok_or_else(|| item.unknown(&format!("a key of {table}"), keys))?;
            choices.limits.insert(fault, amount(item, fault.unit())?);
        }
    }
    Ok(())
}

fn amount(item: &Item, unit: &str) -> Result<f32> {
    Ok(item.number(0.0..=f32::MAX.into(), &format!("a number of {unit}, from 0"))? as f32)
}

fn paths(item: &Item, folder: &Path) -> Result<Vec<PathBuf>> {
    item.elements().iter().map(|path| path.path(folder)).collect()
}

fn patterns(item: &Item, folder: &Path) -> Result<Vec<Pattern>> {
    item.elements().iter().map(|pattern| Ok(Pattern::new(&slashed(pattern)?, folder))).collect()
}

/// A team shares its recipe, whichever system it was written on.
fn slashed(item: &Item) -> Result<String> {
    Ok(item.text()?.replace('\\', "/"))
}
