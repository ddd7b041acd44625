//! Joints that have no part in the rig, such as a ponytail's. They ride on the body, so the solver never sees them.

use retarget_core::anatomy::Role;
use retarget_core::data::extra::Extra;
use retarget_core::error::{Error, Result};
use retarget_core::math::Rigid;
use retarget_core::wording::quote;

use super::context::Named;
use super::{Context, Draft};

impl Context<'_> {
    /// Finds a joint by name, but refuses a node between the body's bones, which would tear it apart if it moved.
    pub(crate) fn movable(&self, name: &str) -> Result<Named> {
        let named = self.joint(name)?;
        let Named::Extra(joint) = named else { return Ok(named) };
        let Some(role) = self.role_below(joint) else { return Ok(named) };
        Err(Error::invalid(format!("{} has no role, and carries bones that have one", quote(name)))
            .at("joint")
            .with_help(format!("the nearest is {role}")))
    }

    /// The first role among the joints that a node carries.
    pub(crate) fn role_below(&self, joint: usize) -> Option<Role> {
        let rig = &self.body.rig;
        let is_below = |bone: usize| self.model.skeleton.lineage(rig.bones[bone].joint).any(|above| above == joint);
        rig.bone_map.roles().into_iter().find(|&(_, bone)| is_below(bone)).map(|(role, _)| role)
    }

    /// What a joint moves with.
    pub fn parent(&self, named: Named) -> Option<Named> {
        let rig = &self.body.rig;
        let joint = match named {
            Named::Bone(bone) => return rig.bones[bone].parent.map(Named::Bone),
            Named::Extra(joint) => joint,
        };
        let followed = self.body.followers.iter().find(|follower| follower.joint == joint);
        followed.map(|follower| Named::Bone(follower.bone)).or_else(|| {
            let parent = self.model.skeleton.parents()[joint]?;
            Some(rig.bones.iter().position(|bone| bone.joint == parent).map_or(Named::Extra(parent), Named::Bone))
        })
    }

    /// A joint in the rest pose, on the stage.
    pub fn rest(&self, named: Named) -> Rigid {
        let skeleton = &self.model.skeleton;
        match named {
            Named::Bone(bone) => self.body.rig.rest[bone],
            Named::Extra(joint) => (self.body.stage)
                .joint(skeleton.lineage(joint).fold(Rigid::identity(), |below, above| skeleton.rest()[above] * below)),
        }
    }

    /// A joint in the rest pose, relative to its [`parent`](Self::parent).
    pub(crate) fn rest_on_parent(&self, named: Named) -> Rigid {
        self.parent(named).map_or(self.rest(named), |parent| self.rest(parent).inverse() * self.rest(named))
    }
}

impl Draft {
    /// A joint on the stage in one frame.
    pub fn world(&self, context: &Context, named: Named, frame: usize) -> Rigid {
        let mut below = Rigid::identity();
        let mut next = Some(named);
        while let Some(named) = next {
            let joint = match named {
                Named::Bone(bone) => return self.poses.frame(frame)[bone] * below,
                Named::Extra(joint) => joint,
            };
            let change = self.extras.iter().find(|extra| extra.joint == joint).map(|extra| extra.changes[frame]);
            below = context.rest_on_parent(named) * change.unwrap_or(Rigid::identity()) * below;
            next = context.parent(named);
        }
        below
    }

    /// Adds an extra that changes nothing for each that only the other draft has.
    pub(super) fn add_extras_of(&mut self, other: &Self) {
        for &Extra { joint, anchor, .. } in &other.extras {
            if self.extras.iter().all(|extra| extra.joint != joint) {
                self.extras.push(Extra { joint, anchor, changes: vec![Rigid::identity(); self.frames()] });
            }
        }
    }

    /// The changes of a joint without a role, one a frame.
    pub(crate) fn changes(&mut self, joint: usize) -> &mut [Rigid] {
        let slot = self.extras.iter().position(|extra| extra.joint == joint).unwrap_or_else(|| {
            self.extras.push(Extra { joint, anchor: None, changes: vec![Rigid::identity(); self.frames()] });
            self.extras.len() - 1
        });
        &mut self.extras[slot].changes
    }
}
