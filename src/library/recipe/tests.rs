use super::*;
use crate::edit::{Append, TimeWarp, Trim};
use crate::{Align, Character, Fault, Flag, FrameRate, Setting};

fn recipe(text: &str) -> Recipe {
    parse::recipe(text, "project/game.toml".as_ref()).unwrap()
}

const LAYERED: &str = r#"
fps = 24
map = "all.toml"
max-slide = 1

[[override]]
match = ["runs/", "sprint*"]
fps = "source"
align = "travel"
map = ['maps\b.toml']

[[clip]]
take = "runs/long.bvh"
name = "start"
to = 2
align = "none"

[[clip]]
take = "runs/long.bvh"
name = "stop"
from = 2.5
max-slide = 3
"#;

#[test]
fn later_layers_win_and_maps_add_up() {
    let mut recipe = recipe(LAYERED);
    let [walk] = &recipe.jobs("project/walk.bvh".as_ref())[..] else { panic!() };
    assert_eq!(walk.choices.options(), Options { frame_rate: FrameRate::Fixed(24.0), ..Options::default() });
    assert!(walk.name == "walk" && walk.part.is_none());

    let [start, stop] = &recipe.jobs("project/runs/long.bvh".as_ref())[..] else { panic!() };
    assert_eq!([start.choices.align, stop.choices.align], [Some(Align::None), Some(Align::Travel)]);
    assert_eq!([start, stop].map(|job| job.choices.limits[&Fault::Slide]), [1.0, 3.0]);
    assert_eq!((stop.name.as_str(), stop.choices.frame_rate), ("stop", Some(FrameRate::Source)));
    assert_eq!(stop.choices.maps, ["project/all.toml", "project/maps/b.toml"].map(Path::new));

    recipe.overriding.align = Some(Align::Start);
    assert_eq!(recipe.jobs("project/runs/long.bvh".as_ref())[0].choices.align, Some(Align::Start));
}

#[test]
fn entries_that_match_no_take_are_named() {
    let layered = recipe(LAYERED);
    let unused = |take: &str| layered.unused(&layered.jobs(take.as_ref())).map(|(_, warning)| warning.message);
    assert_eq!(unused("project/runs/long.bvh"), None);
    assert!(unused("sprint.bvh").unwrap().contains("at line 12, line 18;"));
}

#[test]
fn a_mistake_has_its_line_and_a_remedy() {
    for (text, line, cause, help) in [
        ("fps = 30\nalgin = 'none'", 2, "\"algin\" is not a key of a recipe", "the nearest is align"),
        ("max_slide = 1", 1, "not a key", "the nearest is max-slide"),
        ("\n[[clips]]\nname = 'a'", 2, "not a key", "the nearest is clip"),
        ("[[clip]]\nname = 'a'\n[[clip]]\nname = 'b'\nform = 1", 5, "of a [[clip]]", "the nearest is from"),
        ("[[override]]\nmatches = '*'", 2, "of an [[override]]", "the nearest is match"),
        ("align = 'travle'", 1, "start, travel, none", "the nearest is travel"),
        ("fps = 0", 1, "from 1 to 1000", "number"),
        ("max-sink = nan", 1, "a number of cm", "number"),
        ("contacts = 'no'", 1, "neither true nor false", "without quotes"),
        ("map = [\n'a.toml',\n3]", 3, "needs some text", "quotes"),
        ("[[override]]\nmatch = '*'\n\n[[override]]\nfps = 60", 4, "has no match", "match ="),
        ("[[override]]\nmatch = '*'\nreplace = true", 3, "the whole recipe", "above the first"),
        ("[[clip]]\nfrom = 1", 1, "has no name", "name ="),
        ("[[clip]]\nname = 'a'\nmap = 'm.toml'", 3, "a whole take", "[[override]]"),
        ("[[clip]]\nname = 'a'\nfrom = 2\nto = 1", 1, "ends before it begins", "times"),
        ("[[edit]]\nop = 'append'\ntake = 'a'\n[[edit.edit]]\nop = 'trim'\nform = 1", 6, "of trim", "nearest is from"),
        ("[[edit]]\nop = 'layer'\ntake = 'a'\nedit = [\n{ op = 'speed' }]", 5, "has no factor", "factor ="),
        ("[[edit]]\nop = 'speed'\nfactor = 1e39", 3, "not a finite number", "number"),
        ("[[edit]]\nop = 'offset'\nrotation = [\n1, 2]", 3, "a list of 2", "length 3"),
        ("[[clip]]\nname = ' '", 2, "needs some text", "quotes"),
        ("'$rest' = 1", 1, "not a key", "the choices are"),
        ("new-key = 1\nversion = 2", 2, "a later version", "update"),
        ("fps = 30\nfps = 60", 2, "not valid TOML", "each key once"),
    ] {
        let error = parse::recipe(text, "game.toml".as_ref()).unwrap_err();
        assert_eq!(
            (error.file(), error.place()),
            (Some("game.toml".as_ref()), Some(&*format!("line {line}"))),
            "{error}"
        );
        assert!(error.cause().contains(cause) && error.help().unwrap().contains(help), "{error}");
    }
}

#[test]
fn a_nested_edit_that_fails_names_its_own_line() {
    let text = "[[edit]]\nop = 'append'\ntake = 'mocap/run.bvh'\n[[edit.edit]]\nop = 'trim'\nto = 9";
    let (take, options) = &parse::recipe(text, "game.toml".as_ref()).unwrap().clips("mocap/walk.bvh").unwrap()[0];
    let error = Character::open("rigs/hero.gltf").unwrap().retarget(take, options).map(drop).unwrap_err();
    assert_eq!((error.file(), error.place()), (Some("game.toml".as_ref()), Some("line 6, to of trim")));
}

#[test]
fn other_spellings_mean_the_same() {
    let text = "version = 1\rformat = 'GLTF'\ralign = 'Travel'\rtolerance = 0x10\r\
                edit = { op = 'Append', take = 'a\\b.bvh', animation = '', edit = { from = 1, to = 2, op = 'trim' } }";
    let Recipe { format, common, .. } = recipe(text);
    assert_eq!((format, common.align, common.tolerance), (Some(SaveFormat::Gltf), Some(Align::Travel), Some(16.0)));
    let mut append = Append::new("project/a/b.bvh");
    append.animation = Some(String::new());
    append.edits.push(Trim::new(1.0, 2.0).into());
    assert_eq!(common.edits, [append.into()]);

    let listed = recipe("edit = { op = 'time-warp', keys = [[1, 2]] }").common.edits;
    let named: TimeWarp = serde_json::from_str(r#"{ "keys": [{ "old": 1, "new": 2 }] }"#).unwrap();
    assert_eq!(listed, [named.into()]);
}

#[test]
fn a_setting_takes_the_words_of_its_flag_and_means_what_its_key_does() {
    for setting in Setting::OPTIONS.iter().copied().chain(Fault::ALL.map(Fault::limit)) {
        let form = if let Flag::Value(form) = setting.flag { form } else { "true|false" };
        for word in form.split('|').map(|word| if word.starts_with(char::is_lowercase) { word } else { "24" }) {
            let mut choices = Choices::default();
            choices.set(setting.key, word).unwrap();
            let value = if matches!(word, "true" | "false" | "24") { word.to_owned() } else { format!("{word:?}") };
            assert_ne!(choices, Choices::default());
            assert_eq!(choices, recipe(&format!("{} = {value}", setting.key)).common);
        }
    }
    let error = Choices::default().set("root_motion", "root").unwrap_err();
    assert_eq!((error.place(), error.help()), (None, Some("the nearest is root-motion")));
}

#[test]
fn a_cut_holds_the_frames_between_its_times() {
    let text = "[[clip]]\nname = 'step'\nfrom = 1\nto = 2.5\n[[clip]]\nname = 'rest'\nfrom = 4";
    let whole = Take::open("mocap/walk.bvh").unwrap().raw;
    let [(step, _), (rest, _)] = &recipe(text).clips("mocap/walk.bvh").unwrap()[..] else { panic!() };
    assert_eq!((step.name(), step.raw.clip.frames, rest.raw.clip.frames), ("step", 91, 61));
    assert_eq!(step.raw.clip.world(&whole.skeleton, 90), whole.clip.world(&whole.skeleton, 150));
}

#[test]
fn a_cut_outside_its_take_is_blamed_on_its_entry() {
    for times in ["to = 5.2", "from = 6"] {
        let error = recipe(&format!("\n[[clip]]\nname = 'late'\n{times}")).clips("mocap/walk.bvh").unwrap_err();
        assert_eq!((error.place(), error.help()), (Some("line 2"), Some("the take lasts 5.00 s")));
    }
}
