//! SQL that was taken out of something else, with the lines that it came from.

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub text: String,
    pub lines: Lines,
}

/// For each line of a text, its line in the script. Past the last entry, the count goes on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Lines(Vec<u32>);

impl Lines {
    /// Both count from 1.
    pub fn in_script(&self, line: u32) -> u32 {
        let known = self.0.len().min(line as usize);
        known.checked_sub(1).map_or(line, |last| self.0[last] + (line - known as u32))
    }

    /// Those of the part of the text that starts at the line `first`, and has `count` lines.
    pub fn part(&self, first: u32, count: usize) -> Self {
        let count = if (first as usize) < self.0.len() { count.max(1) as u32 } else { 1 };
        Self((first..first + count).map(|line| self.in_script(line)).collect())
    }
}

impl Source {
    /// Text that is all made at one line of the script.
    pub fn made_at(text: &str, line: u32) -> Self {
        let mut source = Self::default();
        source.push_lines(text, |_| line);
        source
    }

    /// Adds text that stands in the script from `line` on.
    pub fn push(&mut self, text: &str, line: u32) {
        self.push_lines(text, |index| line + index);
    }

    pub fn append(&mut self, other: &Self) {
        self.push_lines(&other.text, |index| other.lines.in_script(index + 1));
    }

    /// `line_of` gives the script's line for each line of `text`, counted from 0.
    pub fn push_lines(&mut self, text: &str, line_of: impl Fn(u32) -> u32) {
        // A line belongs to where its first word was written.
        if self.text.ends_with('\n') || self.text.is_empty() {
            self.lines.0.pop();
            self.lines.0.push(line_of(0));
        }
        self.lines.0.extend((1..=count_lines(text)).map(line_of));
        self.text.push_str(text);
    }
}

/// The number of line breaks.
pub(crate) fn count_lines(text: &str) -> u32 {
    text.bytes().filter(|byte| *byte == b'\n').count() as u32
}
