//! The Virtual Motion Capture protocol: bytes to its messages, and a pose to bytes.
//!
//! It speaks Unity: left-handed, with Y up, and a body that faces +Z has its right at +X. Mirroring X gives our axes.

use std::sync::LazyLock;

use retarget_core::anatomy::{Digit, Role};
use retarget_core::math::Rigid;
use rosc::{OscBundle, OscMessage, OscPacket, OscType};

use super::pose::{BONES, Pose, checked};

const ROOT: &str = "/VMC/Ext/Root/Pos";
const BONE: &str = "/VMC/Ext/Bone/Pos";
const TIME: &str = "/VMC/Ext/T";
const AVAILABLE: &str = "/VMC/Ext/OK";

/// A bundle starts with this, and then a time tag.
const BUNDLE: &[u8] = b"#bundle\0";
const TIME_TAG_BYTES: usize = 8;
/// The time tag that means "now".
const IMMEDIATELY: (u32, u32) = (0, 1);
/// Four times the longest message that we use. It also bounds how deeply arrays nest, which are dropped by recursion.
const LONGEST_MESSAGE: usize = 400;

/// The name of each bone in Unity's `HumanBodyBones`, which counts a thumb's bones as it does any finger's.
static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let name = |(role, name): &(Role, String)| match *role {
        Role::Finger(side, Digit::Thumb, bone) => {
            Role::Finger(side, Digit::Index, bone).to_string().replace("Index", "Thumb")
        }
        _ => name.clone(),
    };
    BONES.iter().map(name).map(|name| name[..1].to_uppercase() + &name[1..]).collect()
});

/// A message of the protocol, in glTF's axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Message {
    /// The avatar in the world. The hips are relative to it.
    Root(Rigid),
    /// A bone on its parent, with its index in a pose.
    Bone(usize, Rigid),
    /// The sender's clock, in seconds.
    Time(f64),
}

struct Malformed;

/// The messages of a packet that matter here, in order, and whether all of it was sound.
///
/// Bundles are opened here, since rosc recurses as deeply as a sender nests them, and hides a broken element.
pub(super) fn decode(packet: &[u8]) -> (Vec<Message>, bool) {
    let mut messages = Vec::new();
    let mut is_sound = true;
    // What is left to read of each open bundle.
    let mut open = Vec::new();
    let mut next = Some(packet);
    while let Some(element) = next.take() {
        let read = match element.strip_prefix(BUNDLE) {
            Some(bundle) => bundle.get(TIME_TAG_BYTES..).map(|elements| open.push(elements)).ok_or(Malformed),
            None => message(element).map(|message| messages.extend(message)),
        };
        is_sound &= read.is_ok();
        while next.is_none()
            && let Some(elements) = open.pop()
        {
            let sized = elements.split_first_chunk();
            match sized.and_then(|(size, rest)| rest.split_at_checked(u32::from_be_bytes(*size) as usize)) {
                Some((element, rest)) => {
                    next = Some(element);
                    open.push(rest);
                }
                None => is_sound &= elements.is_empty(),
            }
        }
    }
    (messages, is_sound)
}

/// Decodes one message. As the protocol asks, other addresses, other bones and further arguments are passed over.
fn message(bytes: &[u8]) -> Result<Option<Message>, Malformed> {
    let address = bytes.iter().position(|&byte| byte == 0).map(|end| &bytes[..end]);
    let address = address.filter(|address| address.starts_with(b"/")).ok_or(Malformed)?;
    if ![BONE, ROOT, TIME].iter().any(|known| known.as_bytes() == address) {
        return Ok(None);
    }
    let decoded = (bytes.len() <= LONGEST_MESSAGE).then(|| rosc::decoder::decode_udp(bytes));
    let Some(Ok((_, OscPacket::Message(OscMessage { addr, args })))) = decoded else { return Err(Malformed) };
    match (addr.as_str(), &args[..]) {
        (TIME, [time, ..]) => Ok(Some(Message::Time(number(time)?))),
        (ROOT, [OscType::String(_), numbers @ ..]) => Ok(Some(Message::Root(transform(numbers)?))),
        (BONE, [OscType::String(name), numbers @ ..]) => {
            let bone = NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
            bone.map(|bone| Ok(Message::Bone(bone, transform(numbers)?))).transpose()
        }
        _ => Err(Malformed),
    }
}

/// The protocol has floats, but a script's `0` goes out as an integer.
fn number(argument: &OscType) -> Result<f64, Malformed> {
    match *argument {
        OscType::Float(value) if value.is_finite() => Ok(value.into()),
        OscType::Double(value) if value.is_finite() => Ok(value),
        OscType::Int(value) => Ok(value.into()),
        _ => Err(Malformed),
    }
}

fn transform(arguments: &[OscType]) -> Result<Rigid, Malformed> {
    let mut numbers = [0.0; 7];
    for (index, slot) in numbers.iter_mut().enumerate() {
        *slot = number(arguments.get(index).ok_or(Malformed)?)? as f32;
    }
    let [x, y, z, i, j, k, w] = mirrored(numbers);
    checked([x, y, z], [i, j, k, w]).ok_or(Malformed)
}

/// A place and a quaternion, from Unity's axes to ours or back.
fn mirrored([x, y, z, i, j, k, w]: [f32; 7]) -> [f32; 7] {
    [-x, y, z, i, -j, -k, w]
}

impl Pose {
    /// The pose as one UDP packet of the VMC protocol: a bundle with the root, the bones and the time.
    pub fn to_vmc(&self) -> Vec<u8> {
        let message = |address: &str, args| OscPacket::Message(OscMessage { addr: address.to_owned(), args });
        let placed = |address, name: &str, Rigid { translation: at, rotation: turn }| {
            let numbers = mirrored([at.x, at.y, at.z, turn.i, turn.j, turn.k, turn.w]).map(OscType::Float);
            message(address, [name.into()].into_iter().chain(numbers).collect())
        };
        let mut content = vec![message(AVAILABLE, vec![1.into()]), placed(ROOT, "root", Rigid::identity())];
        content.extend(NAMES.iter().zip(&self.bones).filter_map(|(name, bone)| Some(placed(BONE, name, (*bone)?))));
        content.push(message(TIME, vec![OscType::Float(self.time as f32)]));
        // Writing to a vector cannot fail.
        rosc::encoder::encode(&OscPacket::Bundle(OscBundle { timetag: IMMEDIATELY.into(), content }))
            .unwrap_or_default()
    }
}
