//! The words of a header, whatever their case and layout.

use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;

use super::number;
use crate::text;

/// A cursor that reads a header word by word.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    pub text: &'a str,
    /// How far the text has been read, in bytes.
    pub offset: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0 }
    }

    /// The next word, brace or colon, past any comments. Empty at the end of the text.
    pub fn word(&mut self) -> &'a str {
        self.take_while(is_blank);
        while self.rest().starts_with('#') || self.rest().starts_with("//") {
            self.skip_line();
            self.take_while(is_blank);
        }
        if self.rest().starts_with(is_punctuation) {
            return self.take(1);
        }
        self.take_while(|c| !is_blank(c) && !is_punctuation(c))
    }

    /// Takes the next word only if `parse` makes something of it.
    pub fn take_if<T>(&mut self, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let value = parse(ahead.word())?;
        *self = ahead;
        Some(value)
    }

    /// Takes the next word only if it is `keyword`.
    pub fn accept(&mut self, keyword: &str) -> bool {
        self.take_if(|word| word.eq_ignore_ascii_case(keyword).then_some(())).is_some()
    }

    pub fn number(&mut self) -> Result<f32> {
        let word = self.word();
        number::parse(word).map(|value| value as f32).ok_or_else(|| self.unexpected(word, "a number"))
    }

    /// A joint's name: the rest of the line, short of an opening brace. It may hold spaces.
    pub fn name(&mut self) -> &'a str {
        let rest = self.rest();
        let opens = |at: usize| rest[at + 1..].chars().next().is_none_or(is_blank);
        let end = rest.char_indices().find(|&(at, c)| is_line_end(c) || c == '{' && opens(at));
        self.take(end.map_or(rest.len(), |(at, _)| at)).trim_matches(is_blank)
    }

    pub fn skip_line(&mut self) {
        self.take_while(|c| !is_line_end(c));
    }

    /// An error on the current line.
    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::malformed(cause).at(self.place())
    }

    /// The error for finding `word`, which was just taken, in place of what was `wanted`.
    pub fn unexpected(&self, word: &str, wanted: &str) -> Error {
        if word.is_empty() || self.rest().is_empty() {
            let error = self.error(format!("the file ends where {wanted} should be"));
            return error.with_help("it was cut short: export or download it again");
        }
        let error = self.error(format!("expected {wanted}, but found {}", quote(word)));
        error.with_help("correct the line, or export the take again")
    }

    pub fn place(&self) -> String {
        text::line_at(self.text, self.offset)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let taken = &self.rest()[..bytes];
        self.offset += bytes;
        taken
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(|c| !keep(c)).unwrap_or(self.rest().len()))
    }
}

fn is_blank(c: char) -> bool {
    c <= ' ' || c.is_whitespace()
}

fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

fn is_punctuation(c: char) -> bool {
    matches!(c, '{' | '}' | ':')
}
