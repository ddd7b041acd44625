//! From solved poses to the keys that are written: the root's travel, the channels, and their reduction.

mod arcs;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use retarget_author::draft::Draft;
use retarget_core::data::animation::{Animation, Channel, Values};
use retarget_core::data::clip::{Keyed, LocalClip};
use retarget_core::data::extra::{self, Extra};
use retarget_core::data::model::Model;
use retarget_core::data::poses::WorldClip;
use retarget_core::data::user_constraint::{UserConstraint, UserConstraintKind};
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::keys::{self, Strict, Tolerances};
use retarget_core::math::signal::runs;
use retarget_core::math::{Quat, Trs, Vec3};
use retarget_core::retarget::finished::held_joints;
use retarget_core::retarget::transfer::{self, Links, Root, RootTakes, Travel};
use retarget_core::source::contact::Contacts;
use retarget_core::target::TargetBody;

use crate::{Interpolation, Options, RootMotion};

/// The share of the key-reduction tolerance that a planted part gets at 30 frames a second. An error of a millimetre
/// from one frame to the next would be a slide of 3 cm/s, and more at a higher rate.
const PLANTED_SHARE: f32 = 0.25;
const MILLIMETRE: f32 = 1e-3;

/// What all motions of a character share when they are keyed: the root bone, the channels that are always written, and
/// how far the skin reaches from each joint.
pub(crate) struct Layout {
    pub root: Root,
    pub keyed: Vec<Keyed>,
    radii: Vec<f32>,
}

/// Turns poses on the stage into keys on a character's nodes.
#[derive(Clone, Copy)]
pub(crate) struct Baker<'a> {
    pub model: &'a Model,
    pub body: &'a TargetBody,
    pub layout: &'a Layout,
}

/// A motion's keys.
#[derive(Debug, Clone)]
pub(crate) struct Baked {
    /// The reduced keys, as they are saved.
    pub animation: Animation,
    pub root_motion: RootMotion,
    pub travel: Travel,
    pub is_loop: bool,
    is_cubic: bool,
    rate: f64,
}

impl Layout {
    /// The `root` is searched for, unless a map names it.
    pub fn new(model: &Model, body: &TargetBody, root: Option<usize>) -> Result<Self> {
        let skeleton = &model.skeleton;
        let mut keyed = transfer::keyed(body, skeleton, None);
        let above_hips: Vec<usize> = skeleton.lineage(body.rig.bones[0].joint).skip(1).collect();
        // A root with stray weights follows the body, and is the root all the same.
        let is_root =
            |joint: usize| above_hips.contains(&joint) && body.rig.bones.iter().all(|bone| bone.joint != joint);
        let driven: Vec<usize> = (0..keyed.len()).filter(|&joint| keyed[joint].rotation && !is_root(joint)).collect();
        let root =
            root.map_or_else(|| Ok(Root::new(model, body, &driven)), |root| Root::named(root, model, &driven))?;
        if keyed.get(root.joint).is_some_and(|own| own.rotation) {
            let with_travel = transfer::keyed(body, skeleton, Some(root.joint));
            keyed.iter_mut().zip(with_travel).for_each(|(keyed, other)| keyed.translation |= other.translation);
        }
        for &(joint, is_moved) in &body.stance.reposed {
            keyed[joint] = Keyed { translation: keyed[joint].translation || is_moved, rotation: true };
        }
        if let Some(own) = keyed.get_mut(root.joint) {
            *own = Keyed { translation: true, rotation: true };
        }
        Ok(Self { root, keyed, radii: keys::skin_radii(model, 1.0 / body.stage.scale) })
    }
}

impl Baker<'_> {
    pub fn clip(&self, poses: &WorldClip) -> LocalClip {
        self.clip_under(None, poses)
    }

    /// Converts poses on the stage to local transforms. The joint `root`, if one is given, is left at rest.
    fn clip_under(&self, root: Option<usize>, poses: &WorldClip) -> LocalClip {
        let skeleton = &self.model.skeleton;
        Links::new(self.body, skeleton, root).clip(poses, self.body, skeleton, &self.layout.keyed)
    }

    pub fn add_extras(&self, extras: &[Extra], clip: &mut LocalClip) {
        let skeleton = &self.model.skeleton;
        extra::apply(extras, clip, skeleton, &held_joints(skeleton, &self.layout.keyed), self.body.stage.scale);
    }

    pub fn bake(&self, draft: &Draft, options: &Options, warnings: &mut Vec<Warning>) -> Result<Baked> {
        let Self { model, body, layout } = self;
        let &Options { root_motion, tolerance, .. } = options;
        if !(0.0..=f32::MAX).contains(&tolerance) {
            let error = Error::invalid(format!("{tolerance} mm is no usable tolerance"));
            return Err(error.with_help("give a length from 0"));
        }
        let Draft { name, poses, contacts, .. } = draft;
        let is_loop = draft.source.is_loop;
        let takes = RootTakes { turn: options.root_turn, sideways: options.root_sideways, height: options.root_height };
        let travel = draft.traveller(body).travel(takes);
        let mut clip = if root_motion == RootMotion::Hips {
            self.clip(poses)
        } else {
            self.clip_under(Some(layout.root.joint), &travel.taken_from(poses))
        };
        self.add_extras(&draft.extras, &mut clip);
        keys::undo_scales(&draft.curves, model, &mut clip);

        let is_cubic = options.interpolation == Interpolation::Cubic;
        let tolerance = tolerance * MILLIMETRE / body.stage.scale;
        let strict = [self.planted(contacts, poses.rate), self.authored(&draft.user_constraints)].concat();
        let tolerances = Tolerances { tolerance, is_cubic, radii: &layout.radii, strict: &strict };
        let mut channels = keys::reduce(&clip, &model.skeleton, &layout.keyed, &tolerances);
        channels.iter_mut().for_each(|channel| model.put_on_node(channel));
        self.rest_sockets(&mut channels);
        channels.extend(keys::of_curves(&draft.curves, model, clip.rate, tolerance == 0.0));
        let mut animation = Animation { name: name.to_owned(), channels };
        arcs::follow(&mut animation, model, body, poses);
        let mut baked = Baked { animation, root_motion, travel, is_loop, is_cubic, rate: clip.rate };

        if root_motion != RootMotion::Hips && layout.root.is_new() {
            baked.animation.channels.extend(self.resting_root());
            let message = "the character has no root bone on the floor, so one is added above its skeleton";
            warnings.push(Warning::new(WarningKind::Skeleton, message));
        }
        if root_motion == RootMotion::Root {
            baked.animation = self.travelling(&baked);
        }
        baked.animation.hold_until(((clip.frames - 1) as f64 / clip.rate) as f32);
        Ok(baked)
    }

    /// The animation as it looks in a game, for previews and measures. An in-place clip gets its travel back, and the
    /// motion of an added root bone is folded into the nodes below it, so only the character's own nodes have keys.
    pub fn played<'a>(&self, baked: &'a Baked) -> Cow<'a, Animation> {
        let mut animation = match baked.root_motion {
            RootMotion::Hips => return Cow::Borrowed(&baked.animation),
            RootMotion::Root => Cow::Borrowed(&baked.animation),
            RootMotion::InPlace => Cow::Owned(self.travelling(baked)),
        };
        if self.layout.root.is_new() {
            self.dissolve_root(animation.to_mut(), baked);
        }
        animation
    }

    /// Adds the channels of each socket that stays at rest, since another clip may have left it turned.
    fn rest_sockets(&self, channels: &mut Vec<Channel>) {
        for &(joint, _) in self.body.attachments.iter().flat_map(|attachment| &attachment.sockets) {
            let Trs { translation, rotation, .. } = self.model.nodes[joint].rest;
            for values in [Values::Translations(vec![translation]), Values::Rotations(vec![rotation])] {
                let resting = Channel { joint, times: vec![0.0], values };
                if channels.iter().all(|channel| channel.property() != resting.property()) {
                    channels.push(resting);
                }
            }
        }
    }

    /// The channels that hold an added root bone at rest.
    pub fn resting_root(&self) -> [Channel; 2] {
        let values = [Values::Translations(vec![Vec3::zeros()]), Values::Rotations(vec![Quat::identity()])];
        values.map(|values| Channel { joint: self.layout.root.joint, times: vec![0.0], values })
    }

    /// The spans in which user constraints tighten the tolerance. A user's keys stay exact, and a bone that a
    /// constraint holds is kept as tightly as a planted foot.
    fn authored(&self, user_constraints: &[UserConstraint]) -> Vec<Strict> {
        let mut strict = Vec::new();
        for user_constraint in user_constraints {
            let own = self.body.rig.bones[user_constraint.bone].joint;
            let joint = if let UserConstraintKind::Extra(joint) = user_constraint.kind { joint } else { own };
            let is_key = matches!(
                user_constraint.kind,
                UserConstraintKind::Key | UserConstraintKind::Extra(_) | UserConstraintKind::Mass
            );
            for frames in runs(user_constraint.targets.iter().map(|target| target.weight > 0.0)) {
                let share = if is_key || frames.len() == 1 { 0.0 } else { PLANTED_SHARE };
                strict.push(Strict { joint, frames, share });
            }
        }
        strict
    }

    /// The spans in which contacts tighten the tolerance. The first and the last frame of each contact stay exact.
    fn planted(&self, contacts: &Contacts, rate: f32) -> Vec<Strict> {
        let bones = &self.body.rig.bones;
        let surface = &self.body.surface;
        let mut strict = Vec::new();
        for contact in contacts.supports.iter().filter(|contact| !contact.frames.is_empty()) {
            let Some(&patch) = surface.of_part.get(&contact.part) else { continue };
            let joint = bones[surface.patches[patch].bone].joint;
            let frames = contact.frames.clone();
            let edges = [frames.start, frames.end - 1];
            strict.extend(edges.map(|frame| Strict { joint, frames: frame..frame + 1, share: 0.0 }));
            strict.push(Strict { joint, frames, share: PLANTED_SHARE * (30.0 / rate).min(1.0) });
        }
        strict
    }

    /// The animation with the travel keyed on the root bone. No root key is dropped, since a game reads its velocity
    /// from them.
    fn travelling(&self, baked: &Baked) -> Animation {
        let Self { model, body, layout: Layout { root, .. } } = self;
        let &Baked { rate, is_cubic, .. } = baked;
        let track = root.track(&baked.travel, model, body);
        let mut animation = baked.animation.clone();
        for channel in animation.channels.iter_mut().filter(|channel| channel.joint == root.joint) {
            *channel = match channel.values {
                Values::Translations(_) => keys::every_frame(root.joint, &track.translations, rate, is_cubic),
                _ => keys::every_frame(root.joint, &track.rotations, rate, is_cubic),
            };
            if root.is_new() {
                model.put_under(root.parent, Vec3::zeros(), Trs::identity(), &mut channel.values);
            } else {
                model.put_on_node(channel);
            }
        }
        animation
    }

    /// Folds the motion of an added root bone into the keys of its children. The result is exact at each frame and half
    /// way to the next, which is where quality is measured.
    fn dissolve_root(&self, animation: &mut Animation, baked: &Baked) {
        let root = &self.layout.root;
        let halves = 0..2 * baked.travel.places.len() - 1;
        let times: Vec<f32> = halves.map(|half| (half as f64 / 2.0 / baked.rate) as f32).collect();
        let is_rigid = |channel: &Channel| !matches!(channel.values, Values::Scales(_) | Values::Weights(_));
        let mut take = |joint: usize, rest: Trs| {
            let mut nodes = vec![rest; times.len()];
            for channel in animation.channels.extract_if(.., |channel| channel.joint == joint && is_rigid(channel)) {
                let mut cursor = 0;
                nodes.iter_mut().zip(&times).for_each(|(node, &time)| channel.apply_near(&mut cursor, time, node));
            }
            nodes
        };
        let roots = take(root.joint, Trs::identity());
        let mut carried = Vec::new();
        for &joint in &root.adopted {
            let (translations, rotations) = (roots.iter().zip(take(joint, self.model.nodes[joint].rest)))
                .map(|(root, node)| {
                    (root.translation + root.rotation * node.translation, root.rotation * node.rotation)
                })
                .unzip();
            let values = [Values::Translations(translations), Values::Rotations(rotations)];
            carried.extend(values.map(|values| Channel { joint, times: times.clone(), values }));
        }
        animation.channels.extend(carried);
    }
}
