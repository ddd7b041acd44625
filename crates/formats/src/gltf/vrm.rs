//! The humanoid table of a VRM avatar.

use serde_json::Value;

use super::json::{Json, Object};

pub(super) const ANIMATION: &str = "VRMC_vrm_animation";
/// The extensions that hold a humanoid table, newest first.
const EXTENSIONS: [&str; 3] = ["VRMC_vrm", ANIMATION, "VRM"];

/// The declared roles by their VRM 1.0 names, each with its joint. `joints` gives the joint of each node.
///
/// A table is only a hint, so entries that make no sense are left out.
pub(super) fn roles(json: &Json, joints: &[Option<usize>]) -> Vec<(String, usize)> {
    let Some((extension, table)) = table(json) else { return Vec::new() };
    let entries: Vec<(&str, &Value)> = match &table {
        Value::Array(bones) => bones.iter().filter_map(|bone| Some((bone["bone"].as_str()?, bone))).collect(),
        Value::Object(bones) => bones.iter().map(|(role, bone)| (role.as_str(), bone)).collect(),
        _ => Vec::new(),
    };
    // The 1.0 beta has the layout of 1.0 and the thumbs of version 0.
    let has_old_thumbs = extension == "VRM" || entries.iter().any(|(role, _)| role.ends_with("ThumbIntermediate"));
    let role = |name: &str| {
        if has_old_thumbs {
            name.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")
        } else {
            name.to_owned()
        }
    };
    let joint = |bone: &Value| *joints.get(super::json::whole(&bone["node"])?)?;
    entries.into_iter().filter_map(|(name, bone)| Some((role(name), joint(bone)?))).collect()
}

pub(super) fn is_avatar(json: &Json) -> bool {
    table(json).is_some_and(|(extension, _)| extension != ANIMATION)
}

/// Whether the file is a VRM animation: a skeleton that is there only for its motion.
pub(super) fn is_animation(json: &Json) -> bool {
    table(json).is_some_and(|(extension, _)| extension == ANIMATION)
}

fn table(json: &Json) -> Option<(&'static str, Value)> {
    let extensions: Object = json.member("extensions").ok()??;
    EXTENSIONS
        .into_iter()
        .find_map(|name| Some((name, extensions.get::<Object>(name)?.get::<Object>("humanoid")?.get("humanBones")?)))
}
