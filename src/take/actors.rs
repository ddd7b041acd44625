//! Chooses one of the bodies in a file, and leaves the others out of its take.

use std::borrow::Cow;
use std::path::Path;

use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::source::body::actors;
use retarget_core::wording::{listed, quote};
use retarget_formats::StoredTake;
use serde::Serialize;

use crate::disk::ReadOptions;
use crate::joint::{self, Joint};
use crate::map::Map;

/// One of the humanoids in a file that has several skeletons.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Actor {
    /// The actor's number in the file, from 1. Actors that do not move are counted too.
    pub number: usize,
    /// The namespace of the actor's joints, or else the name of its top joint, or else a name such as `actor_2`.
    pub name: String,
    /// Whether the actor's pose ever changes.
    pub moves: bool,
}

/// The actors of a take, and the one that is read.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cast {
    pub actors: Vec<Actor>,
    pub chosen: Option<usize>,
}

/// A take with only one actor's skeleton.
#[derive(Clone)]
pub(crate) struct Solo<'a> {
    pub stored: StoredTake,
    /// The actor's joints, under the names and indices that they have in the file.
    pub joints: Vec<Joint>,
    /// The map, without its roles if they are about another actor.
    pub map: Cow<'a, Map>,
    pub cast: Cast,
}

/// Which actor to read.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    /// The actor with this name or number.
    Named(&'a str),
    /// The only actor that performs. It is an error if several do.
    Only,
    /// The first actor that performs.
    First,
}

impl Cast {
    /// The actors of a file, with none chosen.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        let stored = StoredTake::read(path, options.animation.as_deref(), &options.reader(), &mut Vec::new())?;
        Ok(Self::new(&actors::find(&stored.raw, stored.performer.as_ref())))
    }

    fn new(found: &[actors::Actor]) -> Self {
        let actor =
            |(found, number): (&actors::Actor, _)| Actor { number, name: found.name.clone(), moves: found.moves };
        Self { actors: found.iter().zip(1..).map(actor).collect(), chosen: None }
    }

    /// The actors that give a clip: those that move, or all if none does.
    pub fn performing(&self) -> Vec<&Actor> {
        let is_still_life = self.actors.iter().all(|actor| !actor.moves);
        self.actors.iter().filter(|actor| actor.moves || is_still_life).collect()
    }

    /// The actor with a name, or else with a number.
    pub fn named(&self, wanted: &str) -> Option<&Actor> {
        let by_number = || self.actors.iter().find(|actor| wanted.parse() == Ok(actor.number));
        self.actors.iter().find(|actor| actor.name == wanted).or_else(by_number)
    }

    /// The name of an actor's clip: that of the `animation`, if given, and the actor's own unless it performs alone.
    /// None means that the clip is named after its file.
    pub fn clip_name(&self, animation: Option<&str>, actor: &Actor) -> Option<String> {
        let own = (self.performing() != [actor]).then_some(actor.name.as_str());
        Some(animation.into_iter().chain(own).collect::<Vec<_>>().join("_")).filter(|name| !name.is_empty())
    }

    /// Picks the wanted actor. `fitting` are those that have all the joints that the map names; if there is just one,
    /// it is picked unless another is named.
    fn choose<'a>(&'a self, wanted: Wanted, fitting: &[&'a Actor]) -> Result<&'a Actor> {
        let list = |actors: &[&Actor]| {
            listed(actors.iter().map(|actor| {
                format!("{} {}{}", actor.number, quote(&actor.name), if actor.moves { "" } else { " (still)" })
            }))
        };
        match (wanted, fitting, &self.performing()[..]) {
            (Wanted::Named(name), ..) => self.named(name).ok_or_else(|| {
                Error::invalid(format!("no actor has the name or the number {}", quote(name)))
                    .with_help(format!("the choices are {}", list(&self.actors.iter().collect::<Vec<_>>())))
            }),
            (_, &[only], _) | (_, _, &[only]) | (Wanted::First, _, &[only, ..]) => Ok(only),
            (.., several) => {
                let error = Error::invalid(format!("the file has {} actors: {}", several.len(), list(several)));
                Err(error
                    .with_help("choose one with --actor NAME, or with the key actor in a recipe, an edit or a graph"))
            }
        }
    }
}

impl<'a> Solo<'a> {
    /// Picks one actor of a take, and drops the joints of the others. A map that names the joints of one actor chooses
    /// that one. A map that fits no single actor, such as a creature's, gets the whole file.
    pub fn new(
        path: &Path,
        stored: StoredTake,
        wanted: Wanted,
        map: &'a Map,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let joints = joint::of_take(&stored);
        let found = actors::find(&stored.raw, stored.performer.as_ref());
        let cast = Cast::new(&found);
        let kept = |actor: &Actor| &found[actor.number - 1].joints;
        let joints_of = |actor: &Actor| kept(actor).iter().map(|&joint| joints[joint].clone()).collect::<Vec<_>>();
        let fits = |actor: &&Actor| {
            let joints = joints_of(actor);
            map.source.resolve(&joints, path).is_ok() && map.source_chains.resolve(&joints, path, true).is_ok()
        };
        let fitting: Vec<&Actor> = cast.actors.iter().filter(fits).collect();
        let name = if let Wanted::Named(name) = wanted { Some(name) } else { None };
        if found.is_empty() || fitting.is_empty() && name.is_none() {
            let unused = "the file has no second humanoid, so the actor that was given is not used";
            warnings.extend(name.filter(|&name| name != "1").map(|_| Warning::new(WarningKind::Unused, unused)));
            return Ok(Self { stored, joints, map: Cow::Borrowed(map), cast });
        }

        let actor = cast.choose(wanted, &fitting).map_err(|error| error.in_file(path))?;
        let mut map = Cow::Borrowed(map);
        if !fitting.is_empty() && !fitting.contains(&actor) {
            let map = map.to_mut();
            map.source = Default::default();
            map.source_chains = Default::default();
        }
        let stored = StoredTake {
            raw: stored.raw.only(kept(actor)),
            deformation: stored.deformation.only(kept(actor)),
            performer: stored.performer.map(|model| model.only(kept(actor))),
            name: cast.clip_name(stored.name.as_deref(), actor),
            ..stored
        };
        Ok(Self { stored, joints: joints_of(actor), map, cast: Cast { chosen: Some(actor.number), ..cast.clone() } })
    }
}
