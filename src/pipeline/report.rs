//! The quality of a motion, measured on demand.

use super::{Character, Motion};
use crate::animation::Animation;
use crate::quality::{self, Bench, Gauge, Report, Sliding};
use crate::transfer;

impl Character {
    /// Measures a motion that [`Character::retarget`] gave for this character, beside a plain transfer of its take.
    pub fn measure(&self, motion: &Motion) -> Report {
        quality::report(&self.bench(motion), self.plain(motion).as_ref(), &motion.animation)
    }

    /// Only the sliding of the feet, as [`Character::measure`] gives it, in less time.
    pub fn sliding(&self, motion: &Motion) -> Sliding {
        quality::sliding(&self.bench(motion), self.plain(motion).as_ref(), &motion.animation)
    }

    fn bench<'a>(&'a self, Motion { performance, contacts, .. }: &'a Motion) -> Bench<'a> {
        let gauge = self.gauge.get_or_init(|| Gauge::new(&self.model, &self.figure));
        Bench { model: &self.model, gauge, performance, contacts }
    }

    /// The keys of the plain transfer; none if the motion is one itself, or was made for a different rig.
    fn plain(&self, motion: &Motion) -> Option<Animation> {
        let poses = motion.plain.as_ref().filter(|poses| poses.frame(0).len() == self.figure.rig.bones.len())?;
        Some(self.model.animation(motion.name(), &transfer::to_clip(poses, &self.figure, &self.model.skeleton)))
    }
}

#[cfg(test)]
mod tests {
    use crate::formats::gltf::{Container, Document};
    use crate::{Character, Motion, Options, Take};

    fn on_hero(take: &str, contacts: bool) -> (Character, Motion) {
        let hero = Character::open("rigs/hero.gltf").unwrap();
        let take = Take::open(format!("mocap/{take}.bvh")).unwrap();
        let motion = hero.retarget(&take, &Options { contacts, ..Options::default() }).unwrap();
        (hero, motion)
    }

    #[test]
    fn the_keys_in_the_file_are_the_keys_that_are_measured() {
        let (hero, walk) = on_hero("walk", true);
        for container in [Container::Glb, Container::Gltf] {
            let keys = std::slice::from_ref(&walk.animation);
            let bytes = hero.document.encode(&hero.model, keys, container, false).unwrap();
            let written = Document::parse(bytes, None, &mut Vec::new()).unwrap();
            let decoded = written.animations(&written.model().unwrap()).unwrap().pop().unwrap();
            // Printed floats differ whenever their bits do, even 0 and -0.
            assert!(format!("{decoded:?}") == format!("{:?}", walk.animation));
        }
    }

    #[test]
    fn before_is_what_the_plain_transfer_gives() {
        let ((hero, held), (_, plain)) = (on_hero("walk", true), on_hero("walk", false));
        let (held, plain) = (hero.measure(&held), hero.measure(&plain));
        assert_eq!((&held.before, &plain.before), (&plain.after, &plain.after));
        assert!(held.after.sliding_cm_s.feet.unwrap().mean < held.before.sliding_cm_s.feet.unwrap().mean);
    }

    #[test]
    fn the_summary_agrees_with_the_report() {
        let (hero, run) = on_hero("run", true);
        let (report, sliding) = (hero.measure(&run), hero.sliding(&run));
        assert!(sliding.after.is_some());
        assert_eq!((sliding.before, sliding.after), (report.before.sliding_cm_s.feet, report.after.sliding_cm_s.feet));
    }

    #[test]
    fn the_listed_contacts_add_up_to_the_reported_ones() {
        let (hero, walk) = on_hero("walk", true);
        let (spans, found) = (walk.contacts(), hero.measure(&walk).contact);
        assert_eq!(
            found.parts.iter().map(|total| total.part.as_str()).collect::<Vec<_>>(),
            ["left foot", "right foot"]
        );
        for total in &found.parts {
            let seconds = spans.iter().filter(|span| span.part == total.part).map(|span| span.end - span.start);
            assert_eq!(seconds.clone().count(), total.count);
            assert!((seconds.sum::<f32>() - total.seconds).abs() < 1e-4);
        }
        assert!(spans.iter().all(|span| span.end <= walk.duration() && span.height == 0.0));
    }
}
