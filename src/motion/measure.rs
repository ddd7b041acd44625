//! The quality of a motion, measured when it is asked for.

use std::sync::Arc;

use retarget_core::data::animation::Animation;
use retarget_core::error::{Error, Result};
use retarget_core::quality::{self, MeasuredSkin, Report, Subject};

use crate::{Character, Motion};

impl Character {
    /// Measures a motion that [`Character::retarget`] gave for this character, beside a plain transfer of its take.
    ///
    /// A motion that another `Character` made is an error.
    pub fn measure(&self, motion: &Motion) -> Result<Report> {
        Ok(quality::report(&self.subject(motion)?, self.plain(motion).as_ref(), &self.baker().played(&motion.baked)))
    }

    /// Refuses a motion that was made for another character.
    pub(crate) fn check(&self, motion: &Motion) -> Result<()> {
        if Arc::ptr_eq(&motion.owner, &self.identity) {
            return Ok(());
        }
        Err(Error::invalid(format!("the motion {:?} was made for another character", motion.name()))
            .with_help("retarget its take onto this one"))
    }

    pub(crate) fn measured_skin(&self) -> &MeasuredSkin {
        self.measured_skin.get_or_init(|| MeasuredSkin::new(&self.model, &self.body))
    }

    fn subject<'a>(&'a self, motion: &'a Motion) -> Result<Subject<'a>> {
        self.check(motion)?;
        let measured_skin = self.measured_skin();
        let Motion { source, contacts, limp_from, .. } = motion;
        Ok(Subject { model: &self.model, measured_skin, source, contacts, limp_from: *limp_from })
    }

    /// The keys of a motion's plain transfer; none if its contacts were not held, so that it is one itself.
    pub(crate) fn plain(&self, motion: &Motion) -> Option<Animation> {
        Some(self.model.animation(motion.name(), self.baker().clip(&*motion.plain_poses(&self.body)?)))
    }
}

#[cfg(test)]
mod tests {
    use retarget_formats::gltf::Document;

    use crate::{Character, Motion, Options, Take};

    fn on_hero(take: &str) -> (Character, Motion) {
        let hero = Character::open("rigs/hero.gltf").unwrap();
        let take = Take::open(format!("mocap/{take}.bvh")).unwrap();
        let motion = hero.retarget(&take, &Options::default()).unwrap();
        (hero, motion)
    }

    #[test]
    fn the_keys_in_the_file_are_the_keys_that_are_measured() {
        let (hero, walk) = on_hero("walk");
        let folder = tempfile::tempdir().unwrap();
        for path in ["walk.glb", "walk.gltf"].map(|name| folder.path().join(name)) {
            hero.save(std::slice::from_ref(&walk), &path).unwrap();
            let written = Document::parse(std::fs::read(&path).unwrap(), &mut Vec::new()).unwrap();
            let decoded = written.animations(&written.model().unwrap()).unwrap().pop().unwrap();
            // Printed floats differ whenever their bits do, even 0 and -0.
            assert!(format!("{decoded:?}") == format!("{:?}", hero.baker().played(&walk.baked)));
        }
    }

    #[test]
    fn before_is_what_the_plain_transfer_gives() {
        let (hero, held) = on_hero("walk");
        let take = Take::open("mocap/walk.bvh").unwrap();
        let plain = hero.retarget(&take, &Options { contacts: false, tolerance: 0.0, ..Options::default() }).unwrap();
        let (held, plain) = (hero.measure(&held).unwrap(), hero.measure(&plain).unwrap());
        assert_eq!((&held.before, &plain.before), (&plain.after, &plain.after));
        assert!(held.after.sliding_cm_s.feet.unwrap().mean < held.before.sliding_cm_s.feet.unwrap().mean);
    }

    #[test]
    fn the_listed_contacts_add_up_to_the_reported_ones() {
        let (hero, walk) = on_hero("walk");
        let spans = walk.contacts();
        let found = hero.measure(&walk).unwrap().contact;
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
