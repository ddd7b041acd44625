//! The flags that several commands share. Those for options and limits follow from the library's [`Setting`]s.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Command, value_parser};
use mocap_retarget::{Choices, Fault, Flag, Setting, View};

/// Declares a group of flags, one for each of some settings, that parses into [`Choices`].
macro_rules! flags {
    ($(#[$doc:meta])* $name:ident = $settings:expr) => {
        $(#[$doc])*
        pub struct $name(pub Choices);

        impl clap::Args for $name {
            fn augment_args(command: Command) -> Command {
                command.args($settings.map(flag))
            }

            fn augment_args_for_update(command: Command) -> Command {
                Self::augment_args(command)
            }
        }

        impl clap::FromArgMatches for $name {
            fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
                let mut flags = Self(Choices::default());
                flags.update_from_arg_matches(matches).map(|()| flags)
            }

            fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
                $settings.try_for_each(|setting| choose(&mut self.0, setting, matches))
            }
        }
    };
}

flags! {
    /// The flags for all options.
    OptionFlags = Setting::OPTIONS.iter().copied()
}
flags! {
    /// The flags for the options that apply to a graph.
    GraphFlags = Setting::OPTIONS.iter().copied().filter(|setting| setting.in_graphs)
}
flags! {
    /// The flags for the limits on faults.
    LimitFlags = Fault::ALL.into_iter().map(Fault::limit)
}

fn flag(setting: Setting) -> Arg {
    let arg = Arg::new(setting.key).long(setting.key).help(setting.help).hide_possible_values(true);
    match setting.flag {
        Flag::Value(form) => arg.value_name(form).value_parser(Checked(setting.key, form)).allow_negative_numbers(true),
        Flag::On => arg.value_parser(value_parser!(bool)).switch(),
        Flag::Off(name) => arg.long(name).value_parser(value_parser!(bool)).switch(),
    }
}

fn choose(choices: &mut Choices, Setting { key, flag, .. }: Setting, matches: &ArgMatches) -> Result<(), clap::Error> {
    let value = match flag {
        Flag::Value(_) => matches.get_one::<String>(key).cloned(),
        Flag::On | Flag::Off(_) => matches.get_one::<bool>(key).map(|&given| (given == (flag == Flag::On)).to_string()),
    };
    value
        .map_or(Ok(()), |value| choices.set(key, &value))
        .map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, error))
}

/// Lets through the values that the setting with a key takes, and offers the words of its form to a shell.
#[derive(Clone, Copy)]
struct Checked(&'static str, &'static str);

impl TypedValueParser for Checked {
    type Value = String;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<String, clap::Error> {
        let key = self.0;
        let check = move |text: &str| {
            let checked = Choices::default().set(key, text).map(|()| text.to_owned());
            checked.map_err(|error| format!("{}; {}", error.cause(), error.help().unwrap_or_default()))
        };
        check.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue>>> {
        let words = self.1.split('|').filter(|word| word.starts_with(char::is_lowercase));
        self.1.contains('|').then(|| Box::new(words.map(PossibleValue::new)) as _)
    }
}

/// A flag that may also be given as `--flag=false`.
pub trait Switch {
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        self.num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("false")
            .hide_possible_values(true)
    }
}

pub fn size(text: &str) -> Result<(u32, Option<u32>), &'static str> {
    let side = |text: &str| {
        let pixels = text.parse().ok().filter(|pixels| (64..=8192).contains(pixels));
        pixels.ok_or("give a width, or a width and a height as in 640x480, each from 64 to 8192")
    };
    match text.split_once(['x', 'X']) {
        Some((width, height)) => Ok((side(width)?, Some(side(height)?))),
        None => Ok((side(text)?, None)),
    }
}

pub fn view(text: &str) -> Result<View, &'static str> {
    match (text, text.parse::<f32>()) {
        ("front", _) => Ok(View::Front),
        ("side", _) => Ok(View::Side),
        ("three-quarter", _) => Ok(View::ThreeQuarter),
        ("back", _) => Ok(View::Back),
        ("top", _) => Ok(View::Top),
        (_, Ok(degrees)) if degrees.is_finite() => Ok(View::Degrees(degrees)),
        _ => Err("give front, side, three-quarter, back, top, or a number of degrees"),
    }
}
