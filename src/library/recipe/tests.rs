use super::*;
use crate::{Align, Fault, FrameRate};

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
