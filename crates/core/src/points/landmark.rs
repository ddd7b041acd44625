//! The places on a body that points can mark, and the names that producers give them.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use crate::anatomy::{LimbKind, Role, Segment, Side};
use crate::math::Vec3;

/// Which point marks each landmark.
pub type Landmarks = BTreeMap<Landmark, usize>;

/// A joint's centre or a place on the skin, such as `leftKnee` or `sternum`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Landmark {
    row: usize,
    side: Option<Side>,
}

/// What a landmark tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// It is its bone's joint.
    Centre,
    /// It is on the skin beside its bone's joint.
    Beside,
    /// It shows how its bone is turned.
    Cue,
    /// It moves with its bone, or for the spine with the nearest, at a place that differs from one producer to the next.
    Loose,
}

struct Row {
    name: &'static str,
    is_paired: bool,
    kind: Kind,
    /// On the left side.
    bone: Role,
    /// From the bone's joint on the standard adult's left, in metres. On the pelvis it is from between the hip joints.
    offset: [f32; 3],
    /// Other names, the surest first. A `*` stands for the side, which is otherwise at either end. One that starts
    /// with `!` counts only among markers on the skin, and one with `?` only among joints.
    aliases: &'static str,
}

const fn paired(name: &'static str, kind: Kind, bone: Role, offset: [f32; 3], aliases: &'static str) -> Row {
    Row { name, is_paired: true, kind, bone, offset, aliases }
}

const fn single(name: &'static str, kind: Kind, bone: Role, offset: [f32; 3], aliases: &'static str) -> Row {
    Row { name, is_paired: false, kind, bone, offset, aliases }
}

const THIGH: Role = Role::Limb(LimbKind::Leg, Side::Left, Segment::Upper);
const SHIN: Role = Role::Limb(LimbKind::Leg, Side::Left, Segment::Lower);
const FOOT: Role = Role::Limb(LimbKind::Leg, Side::Left, Segment::End);
const ARM: Role = Role::Limb(LimbKind::Arm, Side::Left, Segment::Upper);
const FOREARM: Role = Role::Limb(LimbKind::Arm, Side::Left, Segment::Lower);
const HAND: Role = Role::Limb(LimbKind::Arm, Side::Left, Segment::End);
const TRUNK: Role = Role::Spine(0);
const ON: [f32; 3] = [0.0; 3];

/// A point takes the first landmark that it can. So a `foot` is the ankle, unless there is an `ankle` too.
#[rustfmt::skip]
const ROWS: &[Row] = {
    use Kind::*;
    &[
        paired("Hip", Centre, THIGH, ON, "hjc fep hip ?upleg ?upperleg ?thigh"),
        paired("Knee", Centre, SHIN, ON, "kjc feo ?knee ?lowerleg ?leg ?shin ?calf"),
        paired("Ankle", Centre, FOOT, ON, "ajc tio ?ankle ?foot"),
        paired("Shoulder", Centre, ARM, ON, "sjc hup ?upperarm ?uparm ?arm ?shoulder"),
        paired("Elbow", Centre, FOREARM, ON, "ejc huo ?elbow ?forearm ?lowerarm"),
        paired("Wrist", Centre, HAND, ON, "wjc rao wrist wri ?hand"),
        paired("Trochanter", Beside, THIGH, [0.085, 0.0, 0.0], "ftc gtr tro gtro troch"),
        paired("KneeOuter", Beside, SHIN, [0.055, 0.0, 0.0], "kne fle lfe kneeout kneelat kneelateral !knee"),
        paired("KneeInner", Beside, SHIN, [-0.055, 0.0, 0.0], "knm fme mfe mkne mknee kneein kneemed kneemedial"),
        paired("AnkleOuter", Beside, FOOT, [0.04, 0.0, 0.0], "ank fal lml ankleout anklelat anklelateral !ankle"),
        paired("AnkleInner", Beside, FOOT, [-0.04, 0.0, 0.0], "med tam mml mank mankle anklein anklemed anklemedial"),
        paired("Acromion", Beside, ARM, [0.0, 0.045, 0.0], "sho saj sae caj acr acromium shouldertop !shoulder"),
        paired("ElbowOuter", Beside, FOREARM, [0.0, 0.04, 0.0], "elb hle lelbow elbowout elbowlat !elbow"),
        paired("ElbowInner", Beside, FOREARM, [0.0, -0.04, 0.0], "hme melb melbow elbowin elbowmed elbowmedial"),
        paired("Radius", Beside, HAND, [0.0, 0.0, 0.03], "wra rsp rad lwrist wristin wristlat"),
        paired("Ulna", Beside, HAND, [0.0, 0.0, -0.03], "wrb usp uhe uln mwrist wristout wristmed"),
        paired("Asis", Cue, Role::Hips, [0.125, 0.075, 0.05], "asi ias fwt waist*front"),
        paired("Psis", Cue, Role::Hips, [0.045, 0.075, -0.125], "psi ips bwt waist*back"),
        single("sacrum", Cue, Role::Hips, [0.0, 0.075, -0.13], "sacr sacral vsacral vsac"),
        paired("Toe", Cue, FOOT, [0.0, -0.05, 0.14], "toebase toes ball to fm2 mt2 ?foot"),
        paired("Heel", Cue, FOOT, [0.0, -0.045, -0.06], "hee fcc calc"),
        paired("BigToe", Cue, FOOT, [-0.03, -0.05, 0.16], "fm1 mt1 toein toemed"),
        paired("SmallToe", Cue, FOOT, [0.045, -0.055, 0.135], "fm5 mt5 5meta toeout toelat"),
        paired("ToeTip", Cue, FOOT, [0.0, -0.055, 0.19], "footindex"),
        paired("Hand", Cue, HAND, [0.09, 0.0, 0.0], "handmiddle1 middle1"),
        paired("Index", Cue, HAND, [0.09, 0.0, 0.025], "hm2 fin handindex1 index1"),
        paired("Little", Cue, HAND, [0.08, 0.0, -0.03], "hm5 pinky handpinky1 pinky1 handout"),
        paired("Thumb", Cue, HAND, [0.06, -0.015, 0.04], "handthumb2"),
        single("nose", Cue, Role::Head, [0.0, 0.03, 0.11], ""),
        paired("Eye", Cue, Role::Head, [0.033, 0.06, 0.085], ""),
        paired("Ear", Cue, Role::Head, [0.075, 0.035, 0.0], ""),
        single("headTop", Cue, Role::Head, [0.0, 0.17, 0.0], "tophead thea"),
        single("headFront", Cue, Role::Head, [0.0, 0.11, 0.1], "fronthead forehead fhea sgl"),
        single("headBack", Cue, Role::Head, [0.0, 0.11, -0.09], "rearhead backhead rhea"),
        paired("Temple", Cue, Role::Head, [0.06, 0.1, 0.075], "fhd hdf ah"),
        paired("Occiput", Cue, Role::Head, [0.06, 0.1, -0.07], "bhd hdb ph"),
        single("head", Loose, Role::Head, ON, ""),
        single("pelvis", Loose, Role::Hips, ON, "hips"),
        single("spine", Loose, TRUNK, ON, ""),
        single("chest", Loose, TRUNK, ON, "spine1 t10 tv8 tv7"),
        single("upperChest", Loose, TRUNK, ON, "spine2 thorax"),
        single("neck", Loose, Role::Spine(2), ON, "c7 cv7"),
        single("sternum", Loose, Role::Spine(2), ON, "clav snj sjn"),
        single("xiphoid", Loose, TRUNK, ON, "strn sxs"),
        paired("Collar", Loose, Role::Spine(2), ON, "?clavicle ?shoulder"),
    ]
};

impl Landmark {
    pub fn all() -> impl Iterator<Item = Self> {
        let sides = |row: &Row| if row.is_paired { &[Some(Side::Left), Some(Side::Right)][..] } else { &[None] };
        ROWS.iter().enumerate().flat_map(move |(row, own)| sides(own).iter().map(move |&side| Self { row, side }))
    }

    /// The landmark with this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|landmark| landmark.to_string().eq_ignore_ascii_case(name))
    }

    /// The landmark that is the joint of a bone with this role.
    pub fn of_role(role: Role) -> Option<Self> {
        let (side, name) = match role {
            Role::Hips => return Self::named("pelvis"),
            Role::Limb(_, side, Segment::Toes) => (side, "Toe"),
            Role::Limb(_, side, Segment::Clavicle) => (side, "Collar"),
            Role::Limb(..) => return Self::all().find(|own| own.kind() == Kind::Centre && own.bone() == role),
            Role::Finger(side, digit, 0) => (side, ["", "Index", "Hand", "", "Little"][digit as usize]),
            _ => return Self::named(&role.to_string()),
        };
        Self::named(&format!("{}{name}", side.name()))
    }

    /// Whether it is the centre of a limb's joint. Those are all that a body needs.
    pub fn is_centre(self) -> bool {
        self.kind() == Kind::Centre
    }

    pub(super) fn kind(self) -> Kind {
        ROWS[self.row].kind
    }

    pub(super) fn is_paired(self) -> bool {
        self.side.is_some()
    }

    pub(super) fn bone(self) -> Role {
        match (ROWS[self.row].bone, self.side) {
            (Role::Limb(kind, _, segment), Some(side)) => Role::Limb(kind, side, segment),
            (bone, _) => bone,
        }
    }

    pub(super) fn offset(self) -> Vec3 {
        let [x, y, z] = ROWS[self.row].offset;
        Vec3::new(x * self.side.map_or(1.0, Side::sign), y, z)
    }

    /// The ways to spell it, as [`plain`] text, the surest first.
    fn spellings(self, are_markers: bool) -> impl Iterator<Item = String> {
        let Row { name, aliases, .. } = ROWS[self.row];
        let (counted, other) = if are_markers { ('!', '?') } else { ('?', '!') };
        let own = Some(name.to_lowercase()).filter(|_| !self.is_centre());
        let aliases = aliases.split_whitespace().filter(move |alias| !alias.starts_with(other));
        let stems = own.into_iter().chain(aliases.map(move |alias| alias.trim_start_matches(counted).to_owned()));
        stems.flat_map(move |stem| {
            let Some(side) = self.side.map(Side::name) else { return vec![stem] };
            let patterns = if stem.contains('*') { vec![stem] } else { vec![format!("*{stem}"), format!("{stem}*")] };
            patterns.iter().flat_map(|pattern| [side, &side[..1]].map(|side| pattern.replace('*', side))).collect()
        })
    }
}

impl fmt::Display for Landmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.side.map_or("", Side::name), ROWS[self.row].name)
    }
}

/// The landmarks that some points' names tell.
pub fn by_names(names: &[impl AsRef<str>]) -> Landmarks {
    let points: HashMap<String, usize> =
        names.iter().enumerate().rev().map(|(at, name)| (plain(name.as_ref()), at)).collect();
    let matched = |are_markers: bool| {
        let mut points = points.clone();
        let mut take =
            |landmark: Landmark| landmark.spellings(are_markers).find_map(|spelling| points.remove(&spelling));
        Landmark::all().filter_map(|landmark| Some((landmark, take(landmark)?))).collect::<Landmarks>()
    };
    // A `knee` is a marker beside the knee if the hips, too, are known only by markers.
    let markers = matched(true);
    let has = |kind: Kind, bone: Role| markers.keys().any(|own| own.kind() == kind && own.bone() == bone);
    if has(Kind::Cue, Role::Hips) && !has(Kind::Centre, THIGH) { markers } else { matched(false) }
}

/// A name without its subject, its punctuation and its capitals.
fn plain(name: &str) -> String {
    let own = name.rsplit(':').next().unwrap_or_default().to_lowercase();
    own.trim_end_matches("_study").chars().filter(char::is_ascii_alphanumeric).collect()
}
