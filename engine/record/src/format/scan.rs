//! Looks at eight bytes at a time. Fields are short, so this beats both a loop over bytes and a call to `memchr`.

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Not zero if a byte is less than `bound`, which is ASCII. The lowest bit that is set is in the first such byte.
#[inline]
pub fn below(word: u64, bound: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(bound)) & !word & (ONES << 7)
}

/// Not zero if a byte is `byte`. The lowest bit that is set is in the first such byte.
#[inline]
pub fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

/// Whether `test` finds anything in the text. Short text is shown to it with some bytes repeated.
#[inline(always)]
pub fn holds(text: &[u8], test: impl Fn(u64) -> u64) -> bool {
    let found = if let Some(last) = text.last_chunk() {
        text.as_chunks()
            .0
            .iter()
            .fold(test(u64::from_le_bytes(*last)), |found, word| found | test(u64::from_le_bytes(*word)))
    } else if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        test(u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last)))
    } else if let (Some(&first), Some(&last)) = (text.first(), text.last()) {
        test(u64::from(u32::from_le_bytes([first, text[text.len() / 2], last, last])) * 0x1_0000_0001)
    } else {
        0
    };
    found != 0
}

/// Appends `text` between two `mark`s, unless `test` finds anything in it, and tells whether it did.
#[inline(always)]
pub fn append_between(bytes: &mut Vec<u8>, mark: u8, text: &[u8], test: impl Fn(u64) -> u64) -> bool {
    if holds(text, test) {
        return false;
    }
    // Copies of fixed sizes are a few instructions each, where one of any size is a call.
    fn both_ends<const N: usize>(room: &mut [u8], text: &[u8]) {
        room[..N].copy_from_slice(&text[..N]);
        room[text.len() - N..text.len()].copy_from_slice(&text[text.len() - N..]);
    }
    let (start, length) = (bytes.len(), text.len());
    if length > 32 {
        bytes.push(mark);
        bytes.extend_from_slice(text);
        bytes.push(mark);
        return true;
    }
    bytes.extend_from_slice(&[mark; 34]);
    let room = &mut bytes[start + 1..start + 34];
    match length {
        16.. => both_ends::<16>(room, text),
        8.. => both_ends::<8>(room, text),
        4.. => both_ends::<4>(room, text),
        2.. => both_ends::<2>(room, text),
        1 => room[0] = text[0],
        0 => {}
    }
    bytes.truncate(start + length + 2);
    true
}

/// The index of the first byte that `test` finds, or else the length.
#[inline]
pub fn position(text: &[u8], test: impl Fn(u64) -> u64) -> usize {
    let mut at = 0;
    while let Some(word) = text[at..].first_chunk() {
        match test(u64::from_le_bytes(*word)) {
            0 => at += 8,
            found => return at + found.trailing_zeros() as usize / 8,
        }
    }
    at + text[at..].iter().take_while(|&&byte| test(ONES * u64::from(byte)) == 0).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_any_length_is_appended_whole() {
        for length in 0..40 {
            let (text, mut bytes): (Vec<u8>, _) = ((b'A'..).take(length).collect(), vec![b'{']);
            assert!(append_between(&mut bytes, b'"', &text, |word| equal(word, b'"')));
            assert_eq!(bytes, [b"{\"", &text[..], b"\""].concat());
        }
    }

    #[test]
    fn a_byte_is_found_wherever_it_is_and_its_neighbours_never_are() {
        let test = |word| below(word, b' ') | equal(word, b'"');
        for (length, filler) in
            (0..20).flat_map(|length| [b' ', b'!', b'#', 0x80, 0xA2, 0xFF].map(|filler| (length, filler)))
        {
            let plain = vec![filler; length];
            assert_eq!((holds(&plain, test), position(&plain, test)), (false, length));
            for (at, byte) in (0..length).flat_map(|at| [0, 0x1F, b'"'].map(|byte| (at, byte))) {
                let mut text = plain.clone();
                text[at] = byte;
                assert_eq!((holds(&text, test), position(&text, test)), (true, at));
            }
        }
    }
}
