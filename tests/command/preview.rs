//! Contact sheets and GIFs, decoded and looked at, and the server of a watched or live page.

use std::fs;
use std::io::Cursor;

use crate::project::{Project, assert_says};
use crate::watching::Watching;
use base64::prelude::{BASE64_STANDARD, Engine};
use mocap_retarget::{Asset, ErrorKind, PreviewOptions};
use serde_json::{Value, json};

struct Picture {
    size: (usize, usize),
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// The share of the pixels whose red, green and blue pass a test.
    fn share(&self, test: fn([i32; 3]) -> bool) -> f32 {
        self.pixels.iter().filter(|pixel| test(pixel.map(i32::from))).count() as f32 / self.pixels.len() as f32
    }
}

fn is_tunic([red, green, blue]: [i32; 3]) -> bool {
    green > red + 50 && blue > green
}

fn is_source([red, green, blue]: [i32; 3]) -> bool {
    red > green + 65 && green > blue + 50
}

fn is_lit_print([red, green, blue]: [i32; 3]) -> bool {
    green > red + 80 && green > blue + 40
}

fn sheet(project: &Project, name: &str) -> Picture {
    let mut reader = png::Decoder::new(Cursor::new(project.read(name))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    Picture { size: (frame.width as usize, frame.height as usize), pixels: bytes.as_chunks().0.to_vec() }
}

/// Each frame as a viewer shows it, with its delay.
fn movie(project: &Project, name: &str) -> Vec<(Picture, u16)> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = options.read_info(Cursor::new(project.read(name))).unwrap();
    let size = (decoder.width().into(), decoder.height().into());
    let mut pixels = vec![[0; 3]; size.0 * size.1];
    let mut frames = Vec::new();
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        for (pixel, &[red, green, blue, alpha]) in pixels.iter_mut().zip(frame.buffer.as_chunks().0) {
            if alpha > 0 {
                *pixel = [red, green, blue];
            }
        }
        frames.push((Picture { size, pixels: pixels.clone() }, frame.delay));
    }
    assert_eq!(decoder.repeat(), gif::Repeat::Infinite);
    frames
}

fn append(list: &mut Value, item: Value) -> usize {
    let list = list.as_array_mut().unwrap();
    list.push(item);
    list.len() - 1
}

/// Gives the hero's tunic a texture in place of its colour.
fn write_textured(project: &Project, name: &str, image: &[u8]) {
    project.write_hero(name, |hero| {
        let data = |bytes: &[u8]| format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes));
        let positions = hero["meshes"][0]["primitives"][1]["attributes"]["POSITION"].as_u64().unwrap() as usize;
        let count = hero["accessors"][positions]["count"].as_u64().unwrap() as usize;
        let buffer = append(&mut hero["buffers"], json!({"uri": data(&vec![0; 8 * count]), "byteLength": 8 * count}));
        let view = append(&mut hero["bufferViews"], json!({"buffer": buffer, "byteLength": 8 * count}));
        let uvs = json!({"bufferView": view, "componentType": 5126, "type": "VEC2", "count": count});
        hero["meshes"][0]["primitives"][1]["attributes"]["TEXCOORD_0"] = append(&mut hero["accessors"], uvs).into();
        hero["materials"][1]["pbrMetallicRoughness"] = json!({"baseColorTexture": {"index": 0}});
        hero["textures"] = json!([{"source": 0}]);
        hero["images"] = json!([{"name": "cloth", "mimeType": "image/png", "uri": data(image)}]);
    });
}

#[test]
fn a_sheet_shows_the_character_its_source_and_its_contacts() {
    let project = Project::new();
    assert_says(&project.run("preview walk.bvh hero.gltf -o walk.png --size 900x400", 0).out, &["wrote", "walk.png"]);
    let walk = sheet(&project, "walk.png");
    assert_eq!(walk.size, (900, 400));
    assert!(walk.share(is_tunic) > 0.005 && walk.share(is_source) > 0.001 && walk.share(is_lit_print) > 0.0002);
}

#[test]
fn a_sheet_grows_with_its_clips_and_is_the_same_from_the_main_command() {
    let project = Project::new();
    project.run("preview walk.bvh hero.gltf -o one.png", 0);
    project.run("walk.bvh hero.gltf -o main.png", 0);
    project.run("preview walk.bvh run.bvh hero.gltf -o two.png", 0);
    assert!(project.read("one.png") == project.read("main.png"));
    assert!(sheet(&project, "two.png").size.1 > sheet(&project, "one.png").size.1 * 3 / 2);
}

#[test]
fn a_low_sheet_that_compares_still_shows_its_characters() {
    let project = Project::new();
    project.write("pushup.bvh", fs::read("mocap/pushup.bvh").unwrap());
    project.run("preview pushup.bvh hero.gltf -o low.png --size 720x240 --compare --view side --trim 3..4", 0);
    assert!(sheet(&project, "low.png").share(is_tunic) > 0.005);
}

#[test]
fn a_close_up_stays_on_its_bone_through_a_walk() {
    let project = Project::new();
    let tunic_shares = |focus: &str| {
        project.run(&format!("preview walk.bvh hero.gltf -o near.gif --size 64 --fps 4 --focus {focus}"), 0);
        movie(&project, "near.gif").iter().map(|(picture, _)| picture.share(is_tunic)).collect::<Vec<_>>()
    };
    let both = tunic_shares("chest,leftFoot");
    let (chest, foot) = both.split_at(both.len() / 2);
    assert!(chest.iter().all(|&share| share > 0.2) && foot.iter().all(|&share| share == 0.0), "{both:?}");
    assert_eq!(tunic_shares("foot.L"), foot);
}

#[test]
fn each_close_up_has_its_rows_and_an_unknown_bone_is_an_error() {
    let project = Project::new();
    project.run("preview hero.gltf -o one.png --size 200 --focus head", 0);
    project.run("preview hero.gltf -o two.png --size 200 --focus head --focus leftHand", 0);
    assert_eq!(sheet(&project, "two.png").size.1, 2 * sheet(&project, "one.png").size.1);
    assert_says(&project.run("preview hero.gltf -o x.png --focus leftHnad", 1).err, &["leftHnad", "leftHand"]);
    project.run("preview hero.gltf --focus head", 2);
}

#[test]
fn a_gif_moves_keeps_time_and_never_loses_the_character() {
    let project = Project::new();
    project.run("preview walk.bvh hero.gltf -o walk.gif --size 120x100", 0);
    let frames = movie(&project, "walk.gif");
    assert_eq!((frames.len(), frames[0].0.size), (151, (120, 100)));
    assert!(frames.iter().all(|(picture, delay)| picture.share(is_tunic) > 0.005 && (3..=4).contains(delay)));
    assert_eq!(frames[..150].iter().map(|frame| frame.1).sum::<u16>(), 500);
    assert!(frames[60].0.pixels != frames[61].0.pixels);
}

#[test]
fn a_comparison_shows_two_different_characters() {
    let project = Project::new();
    project.run("preview walk.bvh hero.gltf -o walk.gif --size 202x100 --fps 10 --compare", 0);
    let frame = &movie(&project, "walk.gif")[20].0;
    let [plain, solved] = [0, 102].map(|left| {
        let below_label = frame.pixels.chunks(202).skip(15).flat_map(|row| &row[left..][..100]);
        Picture { size: (100, 85), pixels: below_label.copied().collect() }
    });
    assert!(plain.share(is_tunic) > 0.005 && solved.share(is_tunic) > 0.005 && plain.pixels != solved.pixels);
}

#[test]
fn a_gif_of_two_clips_is_the_same_for_any_number_of_threads() {
    let project = Project::new();
    let [one, three] = ["1", "3"].map(|threads| {
        let mut command = project.command("preview walk.bvh run.bvh hero.gltf -o both.gif --size 96 --fps 10");
        assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
        project.read("both.gif")
    });
    assert!(one == three);
    assert!(movie(&project, "both.gif").last().unwrap().0.share(is_tunic) > 0.005);
}

#[test]
fn a_character_without_a_mesh_is_drawn_as_bones() {
    let project = Project::new();
    project.write_hero("bare.gltf", |hero| {
        for node in hero["nodes"].as_array_mut().unwrap() {
            node.as_object_mut().unwrap().retain(|key, _| key != "mesh" && key != "skin");
        }
    });
    project.run("preview walk.bvh bare.gltf -o bare.png --size 800", 0);
    assert!(sheet(&project, "bare.png").share(|[red, green, blue]| blue > green + 40 && green > red + 20) > 0.001);
}

#[test]
fn a_texture_is_drawn_and_a_broken_one_is_a_warning() {
    let project = Project::new();
    let mut magenta = Vec::new();
    let mut encoder = png::Encoder::new(&mut magenta, 1, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[255, 0, 255]).unwrap();
    write_textured(&project, "sound.gltf", &magenta);
    write_textured(&project, "broken.gltf", &magenta[..40]);
    let is_magenta = |[red, green, blue]: [i32; 3]| red.min(blue) > green + 100;

    assert_eq!(project.run("preview sound.gltf -o sound.png --size 300", 0).err, "");
    assert!(sheet(&project, "sound.png").share(is_magenta) > 0.003);
    assert_says(&project.run("preview broken.gltf -o broken.png --size 300", 0).err, &["warning", "plain colour"]);
    assert_eq!(sheet(&project, "broken.png").share(is_magenta), 0.0);
}

#[test]
fn an_animated_character_plays_its_own_animation() {
    let project = Project::new();
    project.run("walk.bvh run.bvh hero.gltf -o moves.glb", 0);
    project.run("preview moves.glb --animation walk -o walk.gif --size 64", 0);
    assert_eq!(movie(&project, "walk.gif").len(), 151);
    assert_says(&project.run("preview moves.glb --animation fly -o fly.gif", 1).err, &["\"fly\"", "\"walk\", \"run\""]);
}

#[test]
fn each_view_is_another_picture() {
    let project = Project::new();
    let pictures = ["front", "side", "three-quarter", "back", "top", "-30"].map(|view| {
        project.run(&format!("preview hero.gltf -o hero.gif --size 96 --view {view}"), 0);
        project.read("hero.gif")
    });
    assert_eq!(std::collections::BTreeSet::from(pictures).len(), 6);
}

#[test]
fn senseless_choices_are_refused() {
    let project = Project::new();
    for options in ["-o x.glb", "--size 0", "--size 100x", "--view up", "--view nan", "--compare"] {
        project.run(&format!("preview hero.gltf {options}"), 2);
    }

    let hero = Asset::open(project.path("rigs/hero.gltf")).unwrap();
    let mut options = PreviewOptions::default();
    options.width = Some(0);
    assert_eq!(hero.preview(None, project.path("x.gif"), &options, |_, _| {}).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_preview_never_replaces_an_input() {
    let project = Project::new();
    project.write("hero.png", project.read("rigs/hero.gltf"));
    project.run("preview hero.png -o hero.png", 1);
    assert!(project.read("hero.png") == project.read("rigs/hero.gltf"));
}

/// The data that a page carries.
fn show(page: &str) -> Value {
    serde_json::from_str(page.split_once("id=\"show\">").unwrap().1.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_page_and_the_terminal_have_the_figures_and_frames_of_the_report() {
    let project = Project::new();
    let printed = project.run("walk.bvh hero.gltf -o walk.html --report r.json", 0).out;
    let report = project.json("r.json");
    let page = show(&project.text("walk.html"));
    for (version, measures) in [("solved", "after"), ("plain", "before")] {
        for (fault, measure, figure) in [
            ("sliding", "/sliding_cm_s/feet", "mean"),
            ("slip", "/sliding_cm_s/feet", "worst"),
            ("floating", "/floating_cm/feet", "worst"),
            ("sinking", "/sinking_cm", "worst"),
        ] {
            let reported = report["clips"][0][measures].pointer(measure).unwrap();
            let mut moments = page["acts"][0]["worst"][version].as_array().unwrap().iter();
            let shown = moments.find(|moment| moment["fault"] == fault).unwrap();
            assert_eq!([&shown["frame"], &shown["bone"]], [&reported["frame"], &reported["bone"]]);
            assert!((shown["value"].as_f64().unwrap() - reported[figure].as_f64().unwrap()).abs() < 1e-4);
        }
    }
    let [plain, solved] = ["before", "after"].map(|when| &report["clips"][0][when]);
    let figures =
        |pointer: &str| [plain, solved].map(|all| format!("{:.1}", all.pointer(pointer).unwrap().as_f64().unwrap()));
    assert_says(&printed, &[&format!("slip {} cm/s", figures("/sliding_cm_s/feet/worst").join(" -> "))]);
    assert_says(&printed, &[&format!("deviation  {} deg", figures("/deviation_deg/mean").join(" -> "))]);
}

/// With a take that bends the rules, a take that is bad, and a texture that is missing.
fn troubled() -> Project {
    let project = Project::new();
    project.write("mocap/run.bvh", project.text("mocap/run.bvh").replace("Frames: ", "Frames: 1"));
    project.write("mocap/bad.bvh", "HIERARCHY");
    project.write_hero("rigs/hero.gltf", |hero| hero["images"] = json!([{"uri": "skin.png"}]));
    project
}

#[test]
fn a_written_page_tells_what_failed_and_which_clip_a_warning_is_about() {
    let project = troubled();
    assert_eq!(project.run("preview mocap hero.gltf -o all.html -q", 1).out, "");
    let notes = &show(&project.text("all.html"))["notes"];
    assert_says(notes["errors"][0].as_str().unwrap(), &["mocap/bad.bvh"]);
    assert_says(notes["warnings"][0].as_str().unwrap(), &["skin.png"]);
    assert_says(notes["warnings"][1].as_str().unwrap(), &["mocap/run.bvh"]);
    assert_eq!(notes["warnedClips"], json!([null, 0]));
}

#[test]
fn a_watched_page_finds_new_takes_and_textures_and_knows_which_clip_is_stale() {
    let project = troubled();
    fs::create_dir_all(project.path("mocap/z/empty")).unwrap();
    let server = Watching::start(project.command("preview mocap hero.gltf --watch"));
    let mut events = server.events();
    let first = events.until("status", has_errors);
    assert_says(&first.to_string(), &["skin.png"]);
    assert_eq!([&first["warnedClips"], &first["staleClips"]], [&json!([null, 0]), &json!([])]);

    project.write("rigs/skin.png", b"\x89PNG");
    events.until("status", |status| !status.to_string().contains("skin.png"));
    project.write("mocap/z/empty/new.bvh", project.read("mocap/walk.bvh"));
    events.until("clips", |clips| clips["acts"][2]["name"] == "new");
    project.write("mocap/walk.bvh", "HIERARCHY");
    events.until("status", |status| status["staleClips"] == json!([1]));
}

fn trim(to: &str) -> String {
    format!("[[edit]]\nop = \"trim\"\nto = {to}\n")
}

fn lasts(seconds: f64) -> impl Fn(&Value) -> bool {
    move |clips| (clips["acts"][0]["duration"].as_f64().unwrap() - seconds).abs() < 1e-3
}

fn has_errors(status: &Value) -> bool {
    status["errors"] != json!([])
}

#[test]
fn the_server_gives_only_its_page_and_only_under_its_own_address() {
    let project = Project::new();
    let server = Watching::start(project.command("preview run.bvh hero.gltf --watch"));
    let port = server.address.strip_prefix("127.0.0.1:").unwrap();
    for host in [&server.address, &format!("localhost:{port}")] {
        assert_says(&server.get("/", host), &["HTTP/1.1 200", "connect-src 'self'", "\"title\":\"hero\""]);
    }
    let twice = format!("{}\r\nHost: other.example", server.address);
    for host in ["", "127.0.0.1", &format!("other.example:{port}"), &format!("localhost.example:{port}"), &twice] {
        for target in ["/", "/events"] {
            assert!(server.get(target, host).starts_with("HTTP/1.1 403"), "{host}{target}");
        }
    }
    for target in ["/rigs/hero.gltf", "/../rigs/hero.gltf", project.path("mocap/run.bvh").to_str().unwrap()] {
        assert!(server.get(target, &server.address).starts_with("HTTP/1.1 404"), "{target}");
    }
    assert!(!project.path("out").exists());

    let taken = project.run(&format!("preview run.bvh hero.gltf --watch --port {port}"), 1);
    assert_says(&taken.err, &["cannot serve on port", "--port"]);
    assert_says(&project.run("preview none.bvh hero.gltf --watch", 1).err, &["none.bvh"]);
    project.run("preview run.bvh hero.gltf --watch -o run.png", 2);
}

#[test]
fn a_watched_page_follows_every_save_and_outlives_a_mistake() {
    let project = Project::new();
    project.write("edits.toml", trim("99"));
    let server = Watching::start(project.command("preview mocap hero.gltf --recipe edits.toml --watch"));
    let mut events = server.events();
    events.until("status", has_errors);
    assert_says(&server.get("/", &server.address), &["No result yet"]);

    project.write("edits.toml", trim("2"));
    let first = events.until("clips", lasts(2.0));
    assert!(first["acts"][0]["ghost"].is_array() && first.get("meshes").is_none());
    assert_says(&server.get("/", &server.address), &[first["edition"].as_str().unwrap()]);
    events.until("worst", |worst| worst[0]["solved"][0]["fault"].is_string());

    // As an editor that saves by renaming.
    for seconds in [1.5, 1.0] {
        project.write("edits.toml.new", trim(&seconds.to_string()));
        fs::rename(project.path("edits.toml"), project.path("edits.toml~")).unwrap();
        fs::rename(project.path("edits.toml.new"), project.path("edits.toml")).unwrap();
        assert_eq!(events.until("clips", lasts(seconds))["edition"], first["edition"]);
    }

    project.write("edits.toml", trim("1").replace("trim", "trin"));
    let status = events.until("status", has_errors);
    assert_says(status["errors"][0].as_str().unwrap(), &["edits.toml: line 2", "trim"]);
    assert!(lasts(1.0)(&server.events().until("clips", |_| true)));

    // A file that the recipe has only now come to name.
    project.write("edits.toml", "map = \"map.toml\"");
    events.until("status", |status| status.to_string().contains("map.toml"));
    project.write("map.toml", "");
    assert!(events.until("clips", lasts(3.0))["acts"][0]["ghost"].is_null());
    events.until("status", |status| !has_errors(status));

    project.write("mocap/run.bvh", project.read("mocap/walk.bvh"));
    events.until("clips", lasts(5.0));
    project.write("mocap/stroll.bvh", project.read("mocap/walk.bvh"));
    let before = events.until("clips", |clips| clips["acts"][1]["name"] == "stroll");
    project.write_hero("rigs/hero.gltf", |hero| hero["asset"]["copyright"] = json!("changed"));
    let after = events.until("clips", |clips| clips["edition"] != before["edition"]);
    assert_says(&server.get("/", &server.address), &[after["edition"].as_str().unwrap()]);
}

#[test]
fn a_saved_page_has_the_ghost_the_pins_and_the_paths_and_no_connection() {
    let project = Project::new();
    let path = "[[edit]]\nop = \"path\"\npoints = [[0, 0], [0.5, 1], [2, 2]]\n";
    let pin = "[[edit]]\nop = \"pin\"\njoint = \"rightHand\"\nposition = [-0.2, 0.9, 0.4]\nfrom = 0.2\nto = 0.5\n";
    project.write("edits.toml", [path, pin].concat());
    project.run("preview walk.bvh hero.gltf --recipe edits.toml", 0);
    let page = project.text("out/walk.html");
    let show = show(&page);
    assert!(show["edition"].is_null() && !page.contains("connect-src"));

    let act = &show["acts"][0];
    assert!(act["ghost"].is_array() && act["paths"].as_array().unwrap().len() == 1);
    // Packed points tell their least coordinates.
    let pin = &act["pins"][0];
    let least = &act["pins"][0]["places"][3];
    let found = [&pin["start"], &pin["end"], &least[0], &least[1], &least[2]];
    for (found, asked) in found.into_iter().zip([0.2, 0.5, -0.2, 0.9, 0.4]) {
        assert!((found.as_f64().unwrap() - asked).abs() < 1e-3, "{found} for {asked}");
    }
}
