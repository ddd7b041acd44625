//! The tables of a recipe file, and the checks that make a recipe of them. docs/recipes.md lists the keys.

use std::path::Path;

use retarget_author::edit::{Edit, Op};
use retarget_core::error::Result;
use retarget_formats::toml::{self, Format, Item, Located, Source};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Choices, Cut, Pattern, Recipe, Rule};
use crate::{SaveFormat, SaveOptions};

const FORMAT: Format = Format {
    name: "recipe",
    version: 1.0,
    syntax_help: "a recipe has lines such as align = \"travel\", each key once; write paths with /",
};

/// The keys of [`RecipeFile`], for the help about a misspelt or misplaced one.
const TOP_KEYS: [&str; 8] =
    ["version", "format", "allow-outside-files", "replace", "animation-only", "drop-animations", "override", "clip"];
/// The keys about reading a take, which its clips share.
const TAKE_KEYS: [&str; 2] = ["map", "reference"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct RecipeFile {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    format: Option<Item>,
    allow_outside_files: Option<bool>,
    replace: Option<bool>,
    animation_only: Option<bool>,
    drop_animations: Option<bool>,
    r#override: Vec<Located<OverrideTable>>,
    clip: Vec<Located<ClipTable>>,
    #[serde(rename = "$rest")]
    layer: Layer,
}

#[derive(Deserialize)]
struct OverrideTable {
    r#match: Option<Vec<Item>>,
    #[serde(rename = "$rest")]
    layer: Layer,
}

#[derive(Deserialize)]
struct ClipTable {
    take: Option<Vec<Item>>,
    name: Option<Item>,
    from: Option<Item>,
    to: Option<Item>,
    #[serde(rename = "$rest")]
    layer: Layer,
}

/// The keys that the top of the file, an `[[override]]` and a `[[clip]]` share.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Layer {
    edit: Vec<Edit>,
    animation: Option<Item>,
    #[serde(deserialize_with = "toml::name_or_number")]
    actor: Option<String>,
    map: Vec<Item>,
    reference: Vec<Item>,
    #[serde(rename = "$entries")]
    settings: Vec<Item>,
}

pub(crate) fn recipe<'a>(text: impl Into<Source<'a>>, path: &Path) -> Result<Recipe> {
    toml::read(text, path, &FORMAT, |file: RecipeFile| {
        Ok(Recipe {
            file: Some(path.to_owned()),
            common: choices(&file.layer, path, "a recipe", &[&TOP_KEYS, &TAKE_KEYS])?,
            overrides: file.r#override.iter().map(|entry| rule(entry, path)).collect::<Result<_>>()?,
            cuts: file.clip.iter().map(|entry| cut(entry, path)).collect::<Result<_>>()?,
            ..with_top_keys(Recipe::default(), &file)?
        })
    })
}

/// Lets the keys of a JSON object win over all in a recipe.
pub(super) fn overridden(mut recipe: Recipe, json: &str, path: &Path) -> Result<Recipe> {
    toml::read(Source::Json(json), path, &FORMAT, |file: RecipeFile| {
        let (cause, help) = ("such an entry cannot be added to a recipe", "put it in the recipe itself");
        let of_override = file.r#override.first().map(|entry| entry.error(cause, help));
        if let Some(error) = of_override.or(file.clip.first().map(|entry| entry.error(cause, help))) {
            return Err(error);
        }
        recipe.overriding = recipe.overriding.under(&choices(&file.layer, path, "a recipe", &[&TOP_KEYS, &TAKE_KEYS])?);
        with_top_keys(recipe, &file)
    })
}

/// Sets what a file says about the whole recipe, and keeps what it leaves open.
fn with_top_keys(recipe: Recipe, file: &RecipeFile) -> Result<Recipe> {
    let extensions = SaveFormat::ALL.map(SaveFormat::extension);
    let format = file.format.as_ref().map(|item| item.choice(&extensions)).transpose()?;
    Ok(Recipe {
        save: SaveOptions {
            replace: file.replace.unwrap_or(recipe.save.replace),
            animation_only: file.animation_only.unwrap_or(recipe.save.animation_only),
            drop_animations: file.drop_animations.unwrap_or(recipe.save.drop_animations),
        },
        format: format.map(|index| SaveFormat::ALL[index]).or(recipe.format),
        allow_outside_files: file.allow_outside_files.unwrap_or(recipe.allow_outside_files),
        ..recipe
    })
}

fn rule(entry: &Located<OverrideTable>, path: &Path) -> Result<(Vec<Pattern>, Rule)> {
    let choices = choices(&entry.value.layer, path, "an [[override]]", &[&["match"], &TAKE_KEYS])?;
    let Some(takes @ [_, ..]) = entry.value.r#match.as_deref() else {
        return Err(entry.error("this [[override]] has no match", "name its takes, as in match = \"runs/*.bvh\""));
    };
    Ok((patterns(takes, path)?, Rule { choices, line: entry.line.clone() }))
}

fn cut(entry: &Located<ClipTable>, path: &Path) -> Result<(Vec<Pattern>, Cut)> {
    let ClipTable { take, name, from, to, layer } = &entry.value;
    if let Some(file) = layer.map.first().or(layer.reference.first()) {
        return Err(file.error(format!("{} applies to a whole take", file.key), "put it in an [[override]]"));
    }
    let choices = choices(layer, path, "a [[clip]]", &[&["take", "name", "from", "to"]])?;
    let seconds = |item: &Item| item.number(0.0..=f64::MAX, "a number of seconds, from 0");
    let nameless = || entry.error("this [[clip]] has no name", "give it one, as in name = \"walk\"");
    let cut = Cut {
        rule: Rule { choices, line: entry.line.clone() },
        name: name.as_ref().ok_or_else(nameless)?.text()?.to_owned(),
        from: from.as_ref().map_or(Ok(0.0), seconds)?,
        to: to.as_ref().map(seconds).transpose()?,
    };
    if cut.to.is_some_and(|to| to < cut.from) {
        return Err(entry.error("this [[clip]] ends before it begins", "from and to are both times in the take"));
    }
    Ok((patterns(take.as_deref().unwrap_or(&[Item::from_text("take", "*")]), path)?, cut))
}

/// Reads the choices of one table. `table` names it in errors, and `own_keys` are the keys that it has beside the
/// shared ones.
fn choices(layer: &Layer, path: &Path, table: &str, own_keys: &[&[&str]]) -> Result<Choices> {
    let paths = |files: &[Item]| files.iter().map(|file| file.path(folder(path))).collect::<Result<_>>();
    let mut choices = Choices {
        edits: layer.edit.iter().map(|edit| edit.clone().written_in(path)).collect(),
        animation: layer.animation.as_ref().map(|name| name.text().map(str::to_owned)).transpose()?,
        actor: layer.actor.clone(),
        maps: paths(&layer.map)?,
        references: paths(&layer.reference)?,
        ..Choices::default()
    };
    let other_keys = [&own_keys.concat()[..], &["edit", "animation", "actor"]].concat();
    for item @ Item { key, .. } in &layer.settings {
        if TOP_KEYS.contains(&&**key) {
            return Err(item.error(format!("{key} applies to the whole recipe"), "put it above the first [[table]]"));
        }
        if Op::NAMES.contains(&&**key) {
            let help = format!("write it as an [[edit]] with op = {key:?}");
            return Err(item.error(format!("{key} is an edit, and no key of {table}"), help));
        }
        choices.read(item, &format!("a key of {table}"), &other_keys)?;
    }
    Ok(choices)
}

fn patterns(globs: &[Item], path: &Path) -> Result<Vec<Pattern>> {
    globs.iter().map(|glob| Ok(Pattern::new(&glob.text()?.replace('\\', "/"), folder(path)))).collect()
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}
