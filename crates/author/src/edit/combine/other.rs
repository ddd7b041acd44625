//! The second clip of an op, and the parts of the body that an op is about.

use std::path::{Path, PathBuf};

use retarget_core::anatomy::{Rig, Role};
use retarget_core::error::Result;
use retarget_core::math::{Rigid, Vec3};
use retarget_core::target::Figure;

use crate::draft::mix::Mask;
use crate::draft::{Context, Draft};
use crate::edit::Edit;

impl Context<'_> {
    /// Another take on this character, after its own edits. It and `draft` then have performances of one rig.
    pub fn other(&self, (take, animation): (&Path, Option<&str>), edits: &[Edit], draft: &mut Draft) -> Result<Draft> {
        crate::edit::simulate::refuse(edits)?;
        let (mut other, performer_leg) = (self.open)(take, animation)?;
        crate::apply(edits, &mut other, &Context { performer_leg, ..*self })?;
        other.ride(self.figure, Vec3::zeros());
        share_performer(&mut [draft, &mut other], self.figure);
        for mut warning in std::mem::take(&mut other.warnings) {
            warning.message = format!("in {}: {}", other.name, warning.message);
            draft.warnings.push(warning);
        }
        Ok(other)
    }

    /// Some joints with all that they carry; the whole body, if there are none.
    pub(crate) fn mask(&self, joints: &[String], draft: &Draft) -> Result<Mask> {
        let (rig, source) = (&self.figure.rig, &draft.performance.rig);
        let tops: Result<Vec<usize>> = joints.iter().map(|name| self.bone(name)).collect();
        let tops = tops.map_err(|error| error.moved_to("mask".to_owned()))?;
        let is_in = |bone: usize| tops.is_empty() || rig.lineage(bone).any(|above| tops.contains(&above));
        // A bone of the performance goes with the nearest role above it that the figure has too.
        let (roles, source_roles) = (rig.body.roles(), source.body.roles());
        let of_role = |role: Role| roles.iter().find(|(other, _)| *other == role).map(|&(_, bone)| bone);
        let twin =
            |bone: usize| source_roles.iter().find(|(_, other)| *other == bone).and_then(|&(role, _)| of_role(role));
        Ok(Mask {
            figure: (0..rig.bones.len()).map(|bone| f32::from(is_in(bone))).collect(),
            performance: (0..source.bones.len())
                .map(|bone| f32::from(source.lineage(bone).find_map(twin).is_some_and(is_in)))
                .collect(),
        })
    }
}

/// Gives drafts performances of one rig. Where their takes have none in common, the figure is its own performer.
pub fn share_performer(drafts: &mut [&mut Draft], figure: &Figure) {
    let build = |rig: &Rig| (rig.body.roles(), rig.bones.iter().map(|bone| bone.parent).collect::<Vec<_>>());
    if drafts.windows(2).any(|pair| build(&pair[0].performance.rig) != build(&pair[1].performance.rig)) {
        drafts.iter_mut().for_each(|draft| draft.perform_as(figure));
    }
}

impl Draft {
    fn perform_as(&mut self, figure: &Figure) {
        let (performance, scale) = (&mut self.performance, 1.0 / figure.stride_scale());
        (performance.rig, performance.poses) = (figure.rig.clone(), self.poses.clone());
        performance.rig.rescale(scale);
        performance.poses.iter_mut().flatten().for_each(|bone: &mut Rigid| bone.translation *= scale);
        performance.ankle_height = figure.ankle_height * scale;
    }
}

/// A second take, and the files of its edits.
pub fn files<'a>(take: &'a Path, edits: &'a [Edit]) -> Vec<&'a Path> {
    [take].into_iter().chain(edits.iter().flat_map(Edit::files)).collect()
}

pub fn locate(folder: &Path, take: &mut PathBuf, edits: &mut [Edit]) {
    *take = crate::edit::located(folder, take);
    edits.iter_mut().for_each(|edit| edit.op.options_mut().locate(folder));
}
