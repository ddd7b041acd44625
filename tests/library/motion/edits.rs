//! Recipes with edits, on the samples.

use std::fs;

use mocap_retarget::{Error, FrameRate, Options, Recipe};

use super::{Bvh, HERO, Outcome, PerSample, assert_under, mean, most, sample};

/// The options that a recipe gives. `mocap/` in it means the samples.
pub fn options(recipe: &str) -> Result<Options, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("recipe.toml");
    let samples = env!("CARGO_MANIFEST_DIR").replace('\\', "/");
    fs::write(&path, recipe.replace("\"mocap/", &format!("\"{samples}/mocap/"))).unwrap();
    let (_, mut options) = Recipe::open(path)?.clips("mocap/idle.bvh")?.remove(0);
    // The tests compare takes frame by frame.
    if options.frame_rate == FrameRate::Auto {
        super::at_usual_rate(&mut options);
    }
    Ok(options)
}

/// A recipe of some edits, each given as the inside of an inline table.
pub fn recipe(edits: &[&str]) -> String {
    format!("edit = [{}]", edits.iter().map(|edit| format!("{{ {edit} }}")).collect::<Vec<_>>().join(", "))
}

#[track_caller]
pub fn edited_take(take: &Bvh, edits: &[&str]) -> Outcome<'static> {
    Outcome::of_take(&HERO, &take.take(), &options(&recipe(edits)).unwrap())
}

/// A sample after some edits, such as `op = "trim", to = 1`.
#[track_caller]
pub fn edited(name: &str, edits: &[&str]) -> Outcome<'static> {
    Outcome::of_take(&HERO, sample(name), &options(&recipe(edits)).unwrap())
}

/// A sample with the options of an edited one, to compare it with.
pub fn unedited(name: &str) -> &'static Outcome<'static> {
    static OUTCOMES: PerSample<Outcome> = PerSample::new();
    OUTCOMES.get(name, || edited(name, &[]))
}

/// Asserts that a recipe is refused for the walk, when it is read or when it is applied, in these words.
#[track_caller]
pub fn assert_refused(recipe: &str, words: &[&str]) {
    let motion = options(recipe).and_then(|options| HERO.retarget(sample("walk"), &options));
    let message = motion.map(drop).unwrap_err().to_string();
    assert!(words.iter().chain(&["recipe.toml"]).all(|word| message.contains(word)), "{words:?} in: {message}");
}

#[test]
fn every_example_recipe_keeps_the_feet_planted() {
    for path in fs::read_dir("examples/recipes").unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_none_or(|extension| extension != "toml") {
            continue;
        }
        // Its first line is the command that runs it.
        let text = fs::read_to_string(&path).unwrap();
        let sample = text.split_whitespace().find(|word| word.ends_with(".bvh")).unwrap();
        for (take, options) in Recipe::open(&path).unwrap().clips(format!("mocap/{sample}")).unwrap() {
            let report = HERO.measure(&HERO.retarget(&take, &options).unwrap()).unwrap();
            assert!(!options.edits.is_empty());
            assert_under(mean(&report.after.sliding_cm_s.feet), 1.0, &format!("{}: sliding, cm/s", path.display()));
            let contact = report.contact;
            assert!(contact.carried_share > 0.4 && contact.measured_share > Some(0.9), "{path:?}: {contact:?}");
        }
    }
}

#[test]
fn a_trimmed_clip_is_a_part_of_the_whole_however_its_times_are_written() {
    let whole = unedited("walk");
    let duration = whole.motion.duration();
    let path = whole.played.path("head");
    let percent = format!("from = \"{}%\", to = \"2.0\"", 50.0 / duration);
    for span in
        ["from = 0.5, to = 2", &format!("from = 0.5, to = {}", 2.0 - duration), &percent, "from = '15f', to = '-90f'"]
    {
        let part = edited("walk", &[&format!("op = \"trim\", {span}")]);
        assert_eq!(part.motion.frames(), 46);
        let gaps = part.played.path("head").into_iter().zip(&path[15..]).map(|(part, whole)| (part - whole).norm());
        assert_under(most(gaps), 0.002, "head, m");
        part.assert_planted();
    }
}

#[test]
fn a_mistake_in_an_edit_names_its_line_and_the_nearest_choice() {
    assert_refused("[[edit]]\nop = \"trin\"", &["line 2", "the nearest is trim"]);
    assert_refused("mirror = true", &["line 1", "[[edit]] with op = \"mirror\""]);
    assert_refused("[[edit]]\nfrom = 1", &["line 1", "no op"]);
    assert_refused("[[edit]]\nop = \"trim\"\nform = 1", &["line 3", "the nearest is from"]);
    assert_refused("[[edit]]\nop = \"trim\"\n\nto = \"soon\"", &["line 4", "\"soon\"", "percentage"]);
    assert_refused("[[edit]]\nop = \"trim\"\nto = nan", &["line 3"]);
    assert_refused("[[edit]]\nop = \"trim\"\nfrom = 1\nto = 0.5", &["line 4", "backwards"]);
    let twice = "[[edit]]\nop = \"trim\"\nto = 1\n[[edit]]\nop = \"trim\"\nto = 2";
    assert_refused(twice, &["line 6", "outside", "the nearest time is 1.00"]);
}

#[test]
fn an_edit_is_read_from_any_format() {
    let edit: mocap_retarget::edit::Edit = serde_json::from_str(r#"{"op": "trim", "from": 1, "to": -0.5}"#).unwrap();
    assert_eq!(edit, mocap_retarget::edit::Trim::new(1.0, -0.5).into());
}

#[test]
fn a_word_that_is_near_no_choice_gets_the_choices_and_no_guess() {
    for (mistake, hint) in [
        ("banana = 1", "fps"),
        ("align = 'banana'", "travel"),
        ("edit = [{ op = 'banana' }]", "trim"),
        ("edit = [{ op = 'trim', banana = 1 }]", "from, to"),
        ("edit = [{ op = 'pin', joint = 'banana' }]", "retarget inspect"),
    ] {
        let motion = options(mistake).and_then(|options| HERO.retarget(sample("walk"), &options));
        let message = motion.map(drop).unwrap_err().to_string();
        assert!(message.contains(hint) && !message.contains("nearest"), "{message}");
    }
}
