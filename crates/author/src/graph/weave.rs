//! From what a machine decides to poses: those of one frame, or a draft of many. Both blend alike.

use retarget_core::data::poses::{Poses, sampled};
use retarget_core::target::Figure;

use super::scene::{Frame, Play, Scene};
use super::{Piece, Repertoire, footing};
use crate::draft::{Draft, Mask, mix_pose};

/// A contact may be held for this share of a frame longer than its piece has it.
const LINGERING: f32 = 0.25;

impl Scene {
    /// Its one frame, as the root sees it.
    pub fn pose(&self, repertoire: &Repertoire, figure: &Figure) -> Poses {
        let mixed = |mut under: Poses, over: &Poses, amount: f32| {
            mix_pose(&figure.rig, under.frame_mut(0), over.frame(0), |_| amount);
            under
        };
        let of_play = |play: &Play| {
            let voices = self.voices(repertoire, play);
            let of_voice = |index: usize| {
                let piece = &repertoire.pieces[voices[index].clip];
                sampled(&piece.draft.poses, &[piece.frame(voices[index].moment)])
            };
            if voices[1].share > 0.0 { mixed(of_voice(0), &of_voice(1), voices[1].share) } else { of_voice(0) }
        };
        let mut pose = of_play(&self.plays[0]);
        for play in &self.plays[1..] {
            pose = mixed(pose, &of_play(play), play.amount());
        }
        figure.rig.connect(pose.frame_mut(0));
        pose
    }
}

/// One clip of a machine's frames. It is not solved.
pub fn weave(repertoire: &Repertoire, figure: &Figure, frames: &[Frame]) -> Draft {
    let scenes = &frames.iter().map(|frame| &frame.scene).collect::<Vec<_>>();
    // Only the frames from the start of the latest play on can still change. They are open.
    let (mut opened, mut open, _) = draft_of(repertoire, figure, scenes, 0);
    let mut done = open.part(&(0..1));
    for number in 1..=scenes[scenes.len() - 1].present().number {
        let (start, mut next, amounts) = draft_of(repertoire, figure, scenes, number);
        done.join(open.part(&(0..start - opened + 1)));
        open.cut(&(start - opened..open.frames()));
        let shared = open.frames();
        open.mix(figure, &next.part(&(0..shared)), &Mask::whole(&next, figure), |frame| amounts[frame]);
        // The last frame of all may be amid a fade.
        if next.frames() > shared {
            next.cut(&(shared - 1..next.frames()));
            open.join(next);
        }
        opened = start;
    }
    done.join(open);
    done.performance.is_loop = false;
    footing::carry(&mut done, figure, frames);
    done
}

/// The first frame of a play, the play alone and in place, and how far it has faded in in each of its frames.
fn draft_of(repertoire: &Repertoire, figure: &Figure, scenes: &[&Scene], number: usize) -> (usize, Draft, Vec<f32>) {
    let start = scenes.partition_point(|scene| scene.present().number < number);
    let frames: Vec<(&Scene, &Play)> =
        scenes[start..].iter().map_while(|&scene| Some((scene, scene.play(number)?))).collect();
    let voices: Vec<_> = frames.iter().map(|(scene, play)| scene.voices(repertoire, play)).collect();
    let shares = |clip: usize| -> Vec<f32> {
        voices
            .iter()
            .map(|pair| pair.iter().filter(|voice| voice.clip == clip).map(|voice| voice.share).sum())
            .collect()
    };
    let alone = |clip: usize| {
        let moments: Vec<f64> = frames.iter().map(|(scene, play)| scene.moment(repertoire, play, clip)).collect();
        played(&repertoire.pieces[clip], figure, &moments)
    };
    let first = voices[0][0].clip;
    let (mut draft, mut totals) = (alone(first), shares(first));
    for &clip in repertoire.graph.states[frames[0].1.state].clips.iter().filter(|&&clip| clip != first) {
        let shares = shares(clip);
        if shares.iter().any(|&share| share > 0.0) {
            totals.iter_mut().zip(&shares).for_each(|(total, share)| *total += share);
            let amount = |frame: usize| shares[frame] / totals[frame].max(f32::MIN_POSITIVE);
            draft.mix(figure, &alone(clip), &Mask::whole(&draft, figure), amount);
        }
    }
    (start, draft, frames.iter().map(|(_, play)| play.amount()).collect())
}

/// A piece at some moments, which never fall.
fn played(piece: &Piece, figure: &Figure, moments: &[f64]) -> Draft {
    let (mut draft, mut skipped) = (piece.draft.clone(), 0.0);
    if piece.is_loop() {
        skipped = moments[0] - moments[0].rem_euclid(piece.last());
        draft.repeat(figure, ((moments[moments.len() - 1] - skipped) / piece.last()) as usize + 1);
    }
    let last = (draft.frames() - 1) as f32;
    let moments: Vec<f32> = moments.iter().map(|moment| ((moment - skipped) as f32).clamp(0.0, last)).collect();
    let own = draft.contacts.supports.clone();
    draft.resample(figure, &moments);
    // A piece is solved, so its foot leaves right after a contact. Held for part of a frame more, it would kick.
    for contact in draft.contacts.supports.iter_mut().filter(|contact| contact.frames.len() > 1) {
        let end = (moments[contact.frames.end - 1] - LINGERING).ceil().max(0.0) as usize;
        let is_down = own.iter().any(|own| own.part == contact.part && own.frames.contains(&end));
        contact.frames.end -= usize::from(!is_down);
    }
    draft
}
