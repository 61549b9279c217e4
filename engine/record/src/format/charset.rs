//! Character sets. Parsers and generators see only UTF-8; this converts on the way in and out.

use std::sync::LazyLock;

/// Stands for one unit that the charset does not allow. Like [`HALF_UNIT`], it is never valid in UTF-8.
const BAD_UNIT: u8 = 0xFF;
/// Stands for the odd byte at the end of UTF-16.
const HALF_UNIT: u8 = 0xFE;

static WINDOWS_1252: LazyLock<Vec<char>> = LazyLock::new(|| {
    let bytes: Vec<u8> = (0..=u8::MAX).collect();
    encoding_rs::WINDOWS_1252.decode_without_bom_handling(&bytes).0.chars().collect()
});

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Charset {
    #[default]
    Utf8,
    Ascii,
    Latin1,
    Windows1252,
    /// Big-endian, and written with a byte-order mark.
    Utf16,
    Utf16Be,
    Utf16Le,
    /// UTF-16 if the start looks like it. Otherwise each record is UTF-8 if it can be, and else Windows-1252, so
    /// that it does not matter where the first accent comes, or where reading resumes. It is written as UTF-8.
    Detect,
}

impl Charset {
    pub fn name(self) -> &'static str {
        match self {
            Charset::Utf8 | Charset::Detect => "UTF-8",
            Charset::Ascii => "US-ASCII",
            Charset::Latin1 => "ISO-8859-1",
            Charset::Windows1252 => "Windows-1252",
            Charset::Utf16 => "UTF-16",
            Charset::Utf16Be => "UTF-16BE",
            Charset::Utf16Le => "UTF-16LE",
        }
    }

    /// The charset that a byte-order mark announces, and the mark's length.
    pub(super) fn from_mark(start: &[u8]) -> Option<(Charset, usize)> {
        match start {
            [0xEF, 0xBB, 0xBF, ..] => Some((Charset::Utf8, 3)),
            [0xFE, 0xFF, ..] => Some((Charset::Utf16Be, 2)),
            [0xFF, 0xFE, ..] => Some((Charset::Utf16Le, 2)),
            _ => None,
        }
    }

    /// Recognises UTF-16 that has no mark by its zero bytes, which delimiters, digits and line ends all have.
    pub(super) fn from_zeros(start: &[u8]) -> Option<Charset> {
        let pairs = start[..start.len().min(4096)].as_chunks::<2>().0;
        let [first, second] = [0, 1].map(|side| pairs.iter().filter(|pair| pair[side] == 0).count());
        let is_telling = |most: usize, other: usize| most >= (pairs.len() / 16).max(2) && most > other * 4;
        let little = is_telling(second, first).then_some(Charset::Utf16Le);
        little.or(is_telling(first, second).then_some(Charset::Utf16Be))
    }

    /// Whether parsers see the bytes as they are stored.
    pub(super) fn is_verbatim(self) -> bool {
        matches!(self, Charset::Utf8 | Charset::Detect)
    }

    pub fn is_utf16(self) -> bool {
        matches!(self, Charset::Utf16 | Charset::Utf16Be | Charset::Utf16Le)
    }

    /// Moves whole characters from `raw` to `text`, as UTF-8 in which each bad unit is one invalid byte.
    pub(super) fn decode(self, raw: &mut Vec<u8>, at_end: bool, text: &mut Vec<u8>) {
        let mut push = |letter: Option<char>| match letter {
            Some(letter) => text.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
            None => text.push(BAD_UNIT),
        };
        match self {
            Charset::Utf8 | Charset::Detect => text.append(raw),
            Charset::Ascii => raw.drain(..).for_each(|byte| push(byte.is_ascii().then_some(byte.into()))),
            Charset::Latin1 => raw.drain(..).for_each(|byte| push(Some(byte.into()))),
            Charset::Windows1252 => raw.drain(..).for_each(|byte| push(Some(WINDOWS_1252[usize::from(byte)]))),
            Charset::Utf16 | Charset::Utf16Be | Charset::Utf16Le => {
                let unit = if self == Charset::Utf16Le { u16::from_le_bytes } else { u16::from_be_bytes };
                let mut pairs = raw.as_chunks().0;
                // The first half of a surrogate pair waits for its second.
                if !at_end && pairs.last().is_some_and(|&pair| (0xD800..0xDC00).contains(&unit(pair))) {
                    pairs = &pairs[..pairs.len() - 1];
                }
                char::decode_utf16(pairs.iter().copied().map(unit)).for_each(|letter| push(letter.ok()));
                raw.drain(..pairs.len() * 2);
                if at_end && raw.pop().is_some() {
                    text.push(HALF_UNIT);
                }
            }
        }
    }

    /// How many bytes of input this output of [`Charset::decode`] came from.
    pub(super) fn original_length(self, text: &[u8]) -> usize {
        match self {
            Charset::Utf8 | Charset::Detect => text.len(),
            Charset::Ascii | Charset::Latin1 | Charset::Windows1252 => character_count(text),
            Charset::Utf16 | Charset::Utf16Be | Charset::Utf16Le => {
                let width = |&byte: &u8| match byte {
                    0x80..=0xBF => 0,
                    0xF0..=0xF4 => 4,
                    HALF_UNIT => 1,
                    _ => 2,
                };
                text.iter().map(width).sum()
            }
        }
    }

    /// Appends the character, unless the charset lacks it.
    pub(super) fn encode(self, letter: char, bytes: &mut Vec<u8>) -> Option<()> {
        match self {
            Charset::Utf8 | Charset::Detect => bytes.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
            Charset::Ascii => bytes.push(u8::try_from(letter).ok().filter(u8::is_ascii)?),
            Charset::Latin1 => bytes.push(u8::try_from(letter).ok()?),
            Charset::Windows1252 => bytes.push(WINDOWS_1252.iter().position(|&known| known == letter)? as u8),
            Charset::Utf16 | Charset::Utf16Be | Charset::Utf16Le => {
                let pair = if self == Charset::Utf16Le { u16::to_le_bytes } else { u16::to_be_bytes };
                bytes.extend(letter.encode_utf16(&mut [0; 2]).iter().copied().flat_map(pair));
            }
        }
        Some(())
    }
}

/// Whether the text has characters beyond ASCII in UTF-8, and whether it has bytes that are not UTF-8.
fn survey(text: &[u8]) -> (bool, bool) {
    text.utf8_chunks().fold((false, false), |(has_utf8, has_other), chunk| {
        (has_utf8 || !chunk.valid().is_ascii(), has_other || !chunk.invalid().is_empty())
    })
}

/// What [`Charset::Detect`] will make of some whole lines.
pub(super) fn detected_name(lines: &[u8]) -> &'static str {
    match survey(lines) {
        (_, false) => Charset::Utf8.name(),
        (false, true) => Charset::Windows1252.name(),
        (true, true) => "UTF-8 and Windows-1252",
    }
}

/// Reads a record that is not UTF-8, unless it is unlike any Western text. The error is a message.
pub(super) fn as_western(record: &[u8]) -> Result<String, &'static str> {
    if survey(record).0 {
        return Err("The record is only partly UTF-8. Mend it, or choose the charset that it was saved in.");
    }
    let is_undefined = record.iter().any(|byte| matches!(byte, 0x81 | 0x8D | 0x8F | 0x90 | 0x9D));
    let is_other_script = record.windows(4).any(|run| run.iter().all(|&byte| byte > 0xA0) && run[0] != run[1]);
    // DOS and the old Mac keep their accents where Windows has rare marks and capitals.
    let is_misplaced = |pair: &[u8]| matches!(pair, [b'a'..=b'z', 0x82..=0x84 | 0x87..=0x8C | 0x8E | 0x9F]);
    if is_undefined || is_other_script || record.windows(2).any(is_misplaced) {
        return Err(
            "The text is not UTF-8, and does not look like Windows-1252. Choose its charset, or save it as UTF-8.",
        );
    }
    Ok(record.iter().map(|&byte| WINDOWS_1252[usize::from(byte)]).collect())
}

pub(super) fn character_count(utf8: &[u8]) -> usize {
    utf8.iter().filter(|byte| !matches!(byte, 0x80..=0xBF)).count()
}
