//! A take that is only points gets a skeleton.

use std::path::Path;

use retarget_core::data::points::Points;
use retarget_core::error::{Error, ErrorKind, Result, Warning};
use retarget_core::points::{self, Landmark, Landmarks, layout};
use retarget_formats::StoredTake;

use crate::joint::Joint;
use crate::map::Map;

/// The points that a file has, and the landmarks among them.
#[derive(Debug, Clone)]
pub(crate) struct Marked {
    pub points: Vec<Joint>,
    pub landmarks: Landmarks,
    pub shows_feet: bool,
}

/// The take on a fitted skeleton, and which of its `joints` were used for that.
pub(super) fn fit(
    stored: StoredTake,
    joints: Vec<Joint>,
    map: &Map,
    path: &Path,
    warnings: &mut Vec<Warning>,
) -> Result<(StoredTake, Marked)> {
    let points = Points::of_take(&stored.raw);
    let roles = map.source.resolve(&joints, path)?;
    let mut given = map.landmarks(&joints, path)?;
    for (landmark, point) in roles.iter().filter_map(|(&role, &point)| Some((Landmark::of_role(role)?, point))) {
        given.entry(landmark).or_insert(point);
    }
    // A map that names the limbs leaves nothing to guess, and a guess could only add wrong points to it.
    let is_whole =
        Landmark::all().filter(|landmark| landmark.is_centre()).all(|landmark| given.contains_key(&landmark));
    let mut landmarks = if is_whole {
        Landmarks::new()
    } else if joints.iter().filter(|joint| joint.parent.is_some_and(|parent| parent > 0)).count() > joints.len() / 2 {
        points::by_tree(&stored.raw, &roles).map_err(|error| error.in_file(path))?
    } else {
        let named = points::by_names(&points.names);
        let guessed = || layout::guess(&points.paths).map(|(_, landmarks)| landmarks).unwrap_or_default();
        if named.is_empty() { guessed() } else { named }
    };
    landmarks
        .retain(|landmark, point| !given.contains_key(landmark) && !given.values().any(|own| *own == Some(*point)));
    landmarks.extend(given.iter().filter_map(|(&landmark, &point)| Some((landmark, point?))));
    if landmarks.is_empty() {
        let among = stored.arrays.map(|arrays| format!("; the file has {arrays}")).unwrap_or_default();
        let error =
            Error::new(ErrorKind::Unrecognised, format!("its {} points are of no known layout{among}", joints.len()));
        return Err(error.in_file(path).with_help(points::MAP_HELP));
    }
    let raw = points::fit(&points, &landmarks, warnings).map_err(|error| error.in_file(path))?;
    Ok((
        StoredTake { name: stored.name, ..StoredTake::bare(raw) },
        Marked { points: joints, shows_feet: points::show_feet(&points, &landmarks), landmarks },
    ))
}
