//! What a glTF file's bytes tell of whether this program wrote it.

use super::container;

/// How the JSON of a posed mesh starts, up to the version.
const POSED_MESH: &[u8] = br#"{"asset":{"version":"2.0","generator":"retarget "#;

/// Whether [`still`](super::still) wrote the file.
pub fn is_posed_mesh(file: &[u8]) -> bool {
    container::exact_json(file).is_some_and(|json| json.starts_with(POSED_MESH))
}

/// Whether the file is a posed mesh, or ends its animations with one whose text is as version 0.1.0 wrote it.
pub(crate) fn is_unsealed_output(file: &[u8]) -> bool {
    let has_own_animation = |json: &[u8]| {
        let marks = [r#"","channels":[{"sampler":0,"target":{"node":"#, r#"}],"extras":{"version":1,"frameRate":"#];
        let Ok((json, _)) = container::unwrap(json.to_vec()) else { return false };
        let last = json.list("animations").last().map_or("", |animation| animation.get());
        last.starts_with(r#"{"name":""#) && marks.iter().all(|mark| last.contains(mark))
    };
    is_posed_mesh(file) || container::exact_json(file).is_some_and(has_own_animation)
}
