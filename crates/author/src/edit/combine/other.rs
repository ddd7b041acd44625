//! The second clip of an op, and the parts of the body that an op is about.

use std::path::{Path, PathBuf};

use retarget_core::anatomy::{Rig, Role};
use retarget_core::error::Result;
use retarget_core::math::{Rigid, Vec3};
use retarget_core::target::TargetBody;

use crate::draft::mix::Mask;
use crate::draft::{Context, Draft};
use crate::edit::Edit;

impl Context<'_> {
    /// Another take on this character, after its own edits. It and `draft` then have source motions of one rig.
    pub fn other(
        &self,
        (take, animation, actor, maps): (&Path, Option<&str>, Option<&str>, Option<&[PathBuf]>),
        edits: &[Edit],
        draft: &mut Draft,
    ) -> Result<Draft> {
        crate::edit::simulate::refuse(edits)?;
        let (mut other, performer_leg) = (self.open)(take, animation, actor, maps.unwrap_or_default())?;
        crate::apply(edits, &mut other, &Context { performer_leg, ..*self })?;
        other.ride(self.body, Vec3::zeros());
        share_performer(&mut [draft, &mut other], self.body);
        draft.warnings.extend(other.warnings.drain(..).map(|warning| warning.in_clip(&other.name)));
        Ok(other)
    }

    /// Some joints with all that they carry; the whole body, if there are none.
    pub(crate) fn mask(&self, joints: &[String], draft: &Draft) -> Result<Mask> {
        let rig = &self.body.rig;
        let source_rig = &draft.source.rig;
        let tops: Result<Vec<usize>> = joints.iter().map(|name| self.bone(name)).collect();
        let tops = tops.map_err(|error| error.moved_to("mask".to_owned()))?;
        let is_in = |bone: usize| tops.is_empty() || rig.lineage(bone).any(|above| tops.contains(&above));
        // A bone of the source motion goes with the nearest role above it that the target body has too.
        let (roles, source_roles) = (rig.bone_map.roles(), source_rig.bone_map.roles());
        let of_role = |role: Role| roles.iter().find(|(other, _)| *other == role).map(|&(_, bone)| bone);
        let twin =
            |bone: usize| source_roles.iter().find(|(_, other)| *other == bone).and_then(|&(role, _)| of_role(role));
        Ok(Mask {
            body: (0..rig.bones.len()).map(|bone| f32::from(is_in(bone))).collect(),
            source: (0..source_rig.bones.len())
                .map(|bone| f32::from(source_rig.lineage(bone).find_map(twin).is_some_and(is_in)))
                .collect(),
        })
    }
}

/// Gives drafts source motions of one rig. Where their takes have none in common, the target body is its own performer.
pub fn share_performer(drafts: &mut [&mut Draft], body: &TargetBody) {
    let build = |rig: &Rig| (rig.bone_map.roles(), rig.bones.iter().map(|bone| bone.parent).collect::<Vec<_>>());
    if drafts.windows(2).any(|pair| build(&pair[0].source.rig) != build(&pair[1].source.rig)) {
        drafts.iter_mut().for_each(|draft| draft.perform_as(body));
    }
}

impl Draft {
    fn perform_as(&mut self, body: &TargetBody) {
        let source = &mut self.source;
        let scale = 1.0 / body.stride_scale();
        source.rig = body.rig.clone();
        source.poses = self.poses.clone();
        source.rig.rescale(scale);
        source.poses.iter_mut().flatten().for_each(|bone: &mut Rigid| bone.translation *= scale);
        source.ankle_height = body.ankle_height * scale;
    }
}

/// A second take, and the files of its edits.
pub fn files<'a>(take: &'a Path, edits: &'a [Edit]) -> Vec<&'a Path> {
    [take].into_iter().chain(edits.iter().flat_map(Edit::files)).collect()
}

/// What an op says about its second take.
pub(crate) struct SecondTake<'a> {
    pub path: &'a mut PathBuf,
    pub maps: &'a mut Option<Vec<PathBuf>>,
    pub edits: &'a mut [Edit],
}

impl SecondTake<'_> {
    /// Makes its paths relative to the folder of its recipe.
    pub(super) fn locate(self, folder: &Path) {
        for path in self.maps.iter_mut().flatten().chain([self.path]) {
            *path = crate::edit::located(folder, path);
        }
        self.edits.iter_mut().for_each(|edit| edit.op.options_mut().locate(folder));
    }
}

/// Gives each second take in these edits the maps of its path, unless its op names its own.
pub fn supply_maps(edits: &mut [Edit], maps_of: &dyn Fn(&Path) -> Vec<PathBuf>) {
    for second in edits.iter_mut().filter_map(|edit| edit.op.options_mut().second_take()) {
        second.maps.get_or_insert_with(|| maps_of(second.path));
        supply_maps(second.edits, maps_of);
    }
}
