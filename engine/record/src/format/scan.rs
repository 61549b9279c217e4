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

/// Appends `text` between `before` and `after`, unless `test` finds anything in it, and tells whether it did.
#[inline(always)]
pub fn append_between<const B: usize, const A: usize>(
    bytes: &mut Vec<u8>,
    (before, after): ([u8; B], [u8; A]),
    text: &[u8],
    test: impl Fn(u64) -> u64,
) -> bool {
    // Copies of fixed sizes are a few instructions each, where one of any size is a call. Each size is tested in its
    // own arm, so that the length is branched on once.
    macro_rules! both_ends {
        ($size:literal) => {{
            let (start, length) = (bytes.len(), text.len());
            if holds(text, &test) {
                return false;
            }
            bytes.extend_from_slice(&[0; 2 * $size + 8]);
            let room = &mut bytes[start..start + 2 * $size + 8];
            room[..B].copy_from_slice(&before);
            room[B..B + $size].copy_from_slice(&text[..$size]);
            room[B + length - $size..B + length].copy_from_slice(&text[length - $size..]);
            room[B + length..B + length + A].copy_from_slice(&after);
            bytes.truncate(start + B + length + A);
        }};
    }
    match text.len() {
        4..8 => both_ends!(4),
        8..16 => both_ends!(8),
        2..4 => both_ends!(2),
        16..32 => both_ends!(16),
        _ if holds(text, &test) => return false,
        _ => [&before, text, &after].iter().for_each(|part| bytes.extend_from_slice(part)),
    }
    true
}

/// As `==`, but with no call for short text.
#[inline(always)]
pub fn same(left: &[u8], right: &[u8]) -> bool {
    fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        (left.first_chunk::<N>() == right.first_chunk()) & (left.last_chunk::<N>() == right.last_chunk())
    }
    left.len() == right.len()
        && match left.len() {
            2..4 => same_ends::<2>(left, right),
            4..8 => same_ends::<4>(left, right),
            8..=16 => same_ends::<8>(left, right),
            _ => left == right,
        }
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
    fn text_of_any_length_is_compared_and_appended_whole() {
        for length in 0..40 {
            let (text, mut bytes): (Vec<u8>, _) = ((b'A'..).take(length).collect(), vec![b'{']);
            assert!(append_between(&mut bytes, (*b"\"", *b"\":"), &text, |word| equal(word, b'"')));
            assert_eq!(bytes, [b"{\"", &text[..], b"\":"].concat());
            assert!(same(&text, &text) && !same(&text, &bytes));
            for at in 0..length {
                let mut other = text.clone();
                other[at] = b'"';
                assert!(!same(&text, &other));
                assert!(!append_between(&mut bytes, ([], []), &other, |word| equal(word, b'"')));
            }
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
