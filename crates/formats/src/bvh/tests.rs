use retarget_core::error::ErrorKind;
use retarget_core::math::Vec3;

use super::*;
use crate::damage;

const HEADER: &str = "HIERARCHY
ROOT Hips
{
  OFFSET 0.0 5.0 0.0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Spine
  {
    OFFSET 0.0 10.0 0.0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 0.0 2.5 0.0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.0333333
";
const ROWS: &str = "1.5 90.0 -3.0 0.0 0.0 0.0 10.0 20.0 30.0
2.5 91.0 -3.0 90.0 0.0 0.0 10.0 20.0 30.0
3.5 92.0 -3.0 90.0 45.0 -7.25 10.0 20.0 30.0
";

fn take() -> String {
    format!("{HEADER}{ROWS}")
}

fn read(bytes: impl AsRef<[u8]>) -> (RawTake, Vec<Warning>) {
    let mut warnings = Vec::new();
    (parse(bytes.as_ref(), &mut warnings).unwrap(), warnings)
}

fn refusal(bytes: impl AsRef<[u8]>) -> Error {
    parse(bytes.as_ref(), &mut Vec::new()).unwrap_err()
}

/// The track of a joint ten units above its parent.
fn child_track(channels: &[&str], rows: &str) -> retarget_core::data::clip::Track {
    let child = format!("JOINT b {{ OFFSET 0 10 0 CHANNELS {} {} }}", channels.len(), channels.join(" "));
    read(format!("ROOT a {{ {child} }} MOTION Frame Time: 0.1\n{rows}")).0.clip.tracks.remove(1)
}

fn about(axis: usize, degrees: f32) -> Quat {
    Quat::from_scaled_axis(Vec3::ith(axis, degrees.to_radians()))
}

fn assert_same_turn(found: Quat, wanted: Quat) {
    assert!((*found - *wanted).norm().min((*found + *wanted).norm()) < 2e-6, "{found} is not {wanted}");
}

#[test]
fn a_plain_take_keeps_its_units_and_rest_pose() {
    let (RawTake { skeleton, clip, is_tip }, warnings) = read(take());
    assert_eq!(skeleton.names(), ["Hips", "Spine", "Spine/end"]);
    assert_eq!(skeleton.parents(), [None, Some(0), Some(1)]);
    assert_eq!(skeleton.rest(), [5.0, 10.0, 2.5].map(|y| Rigid::new(Vec3::y() * y, Quat::identity())));
    assert_eq!((is_tip, clip.rate, clip.frames, warnings), (vec![false, false, true], 30.0, 3, vec![]));
    assert_eq!(clip.tracks[0].translation(1), Vec3::new(2.5, 91.0, -3.0));
    assert_same_turn(clip.tracks[0].rotation(2), about(2, 90.0) * about(0, 45.0) * about(1, -7.25));
    assert_same_turn(clip.tracks[1].rotation(2), about(0, 10.0) * about(1, 20.0) * about(2, 30.0));
    let lengths: Vec<_> = clip.tracks.iter().map(|track| (track.translations.len(), track.rotations.len())).collect();
    assert_eq!(lengths, [(3, 3), (1, 1), (1, 1)]);
}

#[test]
fn every_way_of_saving_a_take_gives_the_same_motion() {
    let text = take();
    let exponents = ROWS.lines().map(|row| {
        row.split(' ').map(|word| format!("{:+.7E} ", word.parse::<f32>().unwrap())).collect::<String>() + "\n"
    });
    let variants = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replacen('\n', "\r\n", 19),
        text.replace('\n', " \n\n"),
        text.replace(' ', "\t "),
        text.replace('.', ","),
        text.to_lowercase(),
        text.to_uppercase(),
        text.replace("\n{", "{").replace("\n  {", " {"),
        text.replace("End Site", "End Site5"),
        text.replace("HIERARCHY\n", ""),
        text.replace("Frames: 3\n", ""),
        text.replace(": ", ":"),
        text.replace(": ", " : "),
        text.replace("-3.0 ", "-3.0\n"),
        text.replace("\n2.5", "\n# contact\n2.5").replace("  JOINT", "// trunk\n  JOINT"),
        text.trim_end().to_owned(),
        format!("\u{feff}{text}"),
        format!("Root motion, take 3\n{text}"),
        format!("{text}\x1a\0\0\0"),
        HEADER.replace('\n', " ") + ROWS,
        HEADER.to_owned() + &exponents.collect::<String>(),
    ];
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let plain = read(&text).0;
    for bytes in variants.map(String::into_bytes).into_iter().chain([wide]) {
        let (found, warnings) = read(&bytes);
        let found = (&found.clip, found.skeleton.rest(), warnings);
        assert_eq!(found, (&plain.clip, plain.skeleton.rest(), vec![]), "{}", text::decode(&bytes));
    }
}

#[test]
fn names_are_kept_whole() {
    for name in ["rig:Spine", "Bip01 L Thigh", "Spine_End", "End", "MOTION", "Hélène", "#1", "{a}", ""] {
        let text = take().replace("Spine", name);
        let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
        for (found, _) in [read(text), read(latin1)] {
            assert_eq!((found.skeleton.names()[1].as_str(), found.is_tip[1]), (name, false));
        }
    }
}

#[test]
fn end_sites_and_channels_are_optional_anywhere() {
    let (found, _) = read(
        "HIERARCHY ROOT a { OFFSET 1 2 3 End Site { OFFSET 0 1 0 } JOINT b { CHANNELS 1 Yrotation } }
         ROOT c { OFFSET 0 0 0 CHANNELS 2 Xscale Zposition } MOTION Frames: 1 Frame Time: 0\n90 1 7",
    );
    assert_eq!(found.skeleton.parents(), [None, Some(0), Some(0), None]);
    assert_eq!(found.clip.tracks[0].translations, [Vec3::new(1.0, 2.0, 3.0)]);
    assert_same_turn(found.clip.tracks[2].rotation(0), about(1, 90.0));
    assert_eq!(found.clip.tracks[3].translations, [Vec3::z() * 7.0]);
}

#[test]
fn positions_replace_the_offset_unless_they_stay_near_zero() {
    let all = ["Xposition", "Yposition", "Zposition"];
    let heights = |rows| child_track(&all, rows).translations.iter().map(|place| place.y).collect::<Vec<_>>();
    assert_eq!(heights("0 10 0\n0 12 0\n0 0 0"), [10.0, 12.0, 0.0]);
    assert_eq!(heights("0 0 0\n0 0.5 0\n0 9 0"), [10.0, 10.5, 19.0]);
    assert_eq!(heights("0 0 0\n0 0 0"), [10.0]);
    assert_eq!(child_track(&all[..1], "1").translations, [Vec3::new(1.0, 10.0, 0.0)]);
}

#[test]
fn a_root_takes_its_positions_as_they_are() {
    let (found, _) = read(format!("{HEADER}0 0 0 0 0 0 0 0 0"));
    assert_eq!(found.clip.tracks[0].translations, [Vec3::zeros()]);
}

#[test]
fn rotations_keep_their_sign_through_many_turns() {
    let rows: String = (0..200).map(|frame| format!("{}\n", frame * 17 - 1000)).collect();
    let rotations = child_track(&["Yrotation"], &rows).rotations;
    assert!(rotations.windows(2).all(|pair| pair[0].dot(&pair[1]) > 0.9));
    assert_same_turn(rotations[199], about(1, 223.0));
}

#[test]
fn a_comment_or_an_exponent_in_any_row_changes_no_value() {
    let wanted: Vec<Vec3> = (0..70).map(|row| Vec3::new(row as f32 * -0.25, 10.0, 7.0)).collect();
    for odd in 0..wanted.len() {
        for ending in ["7 # 1 2\n", "0.7e1\n"] {
            let row = |row: usize| format!("{} {}", wanted[row].x, if row == odd { ending } else { "7\n" });
            let rows: String = (0..wanted.len()).map(row).collect();
            assert_eq!(child_track(&["Xposition", "Zposition"], &rows).translations, wanted, "{odd}");
        }
    }
}

#[test]
fn a_channel_that_moves_late_and_briefly_has_every_frame() {
    let rows: String = (0..200).map(|frame| if frame == 100 { "9 40\n" } else { "8 20\n" }).collect();
    let track = child_track(&["Yposition", "Xrotation"], &rows);
    assert_eq!((track.translations.len(), track.rotations.len()), (200, 200));
    for (frame, height, degrees) in [(0, 8.0, 20.0), (99, 8.0, 20.0), (100, 9.0, 40.0), (199, 8.0, 20.0)] {
        assert_eq!(track.translation(frame).y, height);
        assert_same_turn(track.rotation(frame), about(0, degrees));
    }
}

#[test]
fn the_rate_is_snapped_only_as_far_as_the_digits_allow() {
    let rate = |time: &str| read(take().replace("0.0333333", time)).0.clip.rate;
    let whole = [("0.0333", 30), (".00833", 120), ("0.0166", 60), ("0.017", 60), ("3.33e-2", 30), ("0.033333335", 30)];
    for (time, wanted) in whole.into_iter().chain([("0.008", 125), ("0.04", 25), ("0.055556", 18), ("0.004167", 240)]) {
        assert_eq!(rate(time), f64::from(wanted), "{time}");
    }
    for time in ["0.008342", "0.00834", "0.00416701", "0.033367", "0.0333000", "2.000"] {
        assert_eq!(rate(time), 1.0 / time.parse::<f64>().unwrap(), "{time}");
    }
}

#[test]
fn repairs_keep_the_motion_and_warn_once() {
    let counts = ["2", "0", "-1", "2000000000", "99999999999999999999"];
    let miscounted = counts.map(|count| take().replace("Frames: 3", &format!("Frames: {count}")));
    let cut = ["4.5 93.0", "4.5 93.0 -", "4.5 9e", "-"].map(|row| take() + row);
    for text in miscounted.into_iter().chain(cut).chain([take().replace("}\nMOTION", "MOTION")]) {
        let (found, warnings) = read(&text);
        assert_eq!((found.clip, warnings.len()), (read(take()).0.clip, 1), "{text}");
    }
}

#[test]
fn faults_are_named_with_their_line() {
    let cases = [
        ("91.0 ", "", "line 20", "has 8 numbers"),
        ("91.0 ", "91.0 1 ", "line 20", "has 10 numbers"),
        ("92.0 ", "92.0 1 ", "line 21", "has 10 numbers"),
        ("91.0", "oops", "line 20", "\"oops\""),
        ("91.0", "NaNs", "line 20", "\"NaNs\""),
        ("91.0", "-inf", "line 20", "\"-inf\""),
        ("91.0", "1e39", "line 20", "\"1e39\""),
        ("0.0 2.5", "0.0 nan", "line 12", "a number"),
        ("0.0333333", "0", "line 18", "Frame Time"),
        ("0.0333333", "1e7", "line 18", "Frame Time"),
        ("CHANNELS 3", "CHANNELS 3000000000", "line 9", "at most 9"),
        ("3 Xrotation", "3 Wrotation", "line 9", "\"Wrotation\""),
        ("MOTION", "}\nMOTION", "line 16", "expected MOTION"),
        (ROWS, "", "line 18", "no complete frame"),
    ];
    for (old, new, place, cause) in cases {
        for line_end in ["\n", "\r\n", "\r"] {
            let error = refusal(take().replace(old, new).replace('\n', line_end));
            assert!(error.place() == Some(place) && error.cause().contains(cause) && error.help().is_some(), "{error}");
        }
    }
}

#[test]
fn other_kinds_of_file_are_named() {
    let cases: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"glTF\x02\0\0\0\xff", "a glTF file"),
        (b" {\"asset\": {}}", "a glTF file"),
        (b"Kaydara FBX Binary  \0", "FBX"),
        (b"time,x,y,z\n", "not a BVH"),
        (&HEADER.as_bytes()[..60], "cut short"),
    ];
    for (bytes, words) in cases {
        assert!(refusal(bytes).to_string().contains(words), "{words}");
    }
}

#[test]
fn limits_are_enforced() {
    let deep = "ROOT a {\n".to_owned() + &"JOINT a {\n".repeat(200_000);
    let wide = "ROOT a {\n".to_owned() + &"JOINT a { }\n".repeat(20_000);
    let long = HEADER.replace("0.0333333", "2") + &ROWS.repeat(3_000);
    for text in [deep, wide, long] {
        assert_eq!(refusal(text).kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn a_damaged_take_is_refused_or_read_soundly() {
    for bytes in damage::variants(take().as_bytes()) {
        let Ok(RawTake { clip, .. }) = parse(&bytes, &mut Vec::new()) else { continue };
        for track in &clip.tracks {
            assert!([track.translations.len(), track.rotations.len()].iter().all(|&n| n == 1 || n == clip.frames));
            assert!(track.translations.iter().all(|place| place.norm().is_finite()));
            assert!(track.rotations.iter().all(|turn| (turn.norm() - 1.0).abs() < 1e-5));
        }
    }
}

#[test]
fn an_independent_reader_agrees() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut text = "HIERARCHY\n".to_owned();
    for (joint, order) in ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"].into_iter().enumerate() {
        let rotations: String = order.chars().map(|axis| format!(" {axis}rotation")).collect();
        text += &format!("{} j{joint}\n{{\nOFFSET {joint} 1.5 -2\n", if joint == 0 { "ROOT" } else { "JOINT" });
        text += &format!("CHANNELS 6 Xposition Yposition Zposition{rotations}\n");
    }
    text += &format!("End Site\n{{\nOFFSET 0 1 0\n{}MOTION\nFrames: 100\nFrame Time: 0.01\n", "}\n".repeat(7));
    for _ in 0..100 {
        let row: Vec<_> = (0..36).map(|_| format!("{:.*}", random.usize(..9), random.f32() * 800.0 - 400.0)).collect();
        text += &(row.join(" ") + "\n");
    }

    let ours = read(&text).0;
    let theirs = bvh_anim::from_str(&text).unwrap();
    assert_eq!(ours.clip.frames, theirs.frames().count());
    for (index, joint) in theirs.joints().enumerate() {
        assert_eq!(ours.skeleton.names()[index].as_bytes(), joint.data().name());
        assert_eq!(ours.skeleton.rest()[index].translation, Vec3::from(<[f32; 3]>::from(*joint.data().offset())));
        for (frame, row) in theirs.frames().enumerate() {
            let mut wanted = Rigid::identity();
            for channel in joint.data().channels() {
                let kind = channel.channel_type();
                let value = row.as_slice()[channel.motion_index()];
                let axis = kind.axis() as usize;
                if kind.is_rotation() {
                    wanted.rotation *= about(axis, value);
                } else {
                    wanted.translation[axis] = value;
                }
            }
            assert!((ours.clip.tracks[index].translation(frame) - wanted.translation).norm() < 1e-4);
            assert_same_turn(ours.clip.tracks[index].rotation(frame), wanted.rotation);
        }
    }
}
