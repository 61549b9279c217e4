//! What holds for every input.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::format::window::CHUNK;

fn dialects() -> impl Strategy<Value = Dialect> {
    select(vec![
        Dialect::csv(),
        Dialect::rfc4180(),
        Dialect::tabs(),
        Dialect::mysql(),
        Dialect::postgres_csv(),
        Dialect::postgres_text(),
        Dialect { delimiter: "||".into(), escape: Some(b'\\'), comment: Some(b'#'), ..Dialect::csv() },
        Dialect { delimiter: "é".into(), line_end: "~~".into(), ..Dialect::csv() },
    ])
}

fn unicode_charsets() -> impl Strategy<Value = Charset> {
    select(vec![Charset::Utf8, Charset::Utf16, Charset::Utf16Le])
}

fn awkward_text() -> impl Strategy<Value = String> {
    let letters: Vec<_> = "aNn ,\t\r\n\"\\|~#éè😀".chars().collect();
    vec(select(letters), 0..6).prop_map(String::from_iter)
}

fn json_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::NULL),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        (1_i64 << 31..).prop_map(Value::from),
        (1_i128 << 63..).prop_map(|number| crate::BigDecimal::from(-number - 1).into()),
        any::<f64>().prop_map(Value::from),
        awkward_text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        let map =
            vec((awkward_text(), inner.clone()), 0..4).prop_map(|fields| Value::Map(fields.into_iter().collect()));
        prop_oneof![map, vec(inner, 0..4).prop_map(Value::List)]
    })
}

fn any_options() -> impl Strategy<Value = ReadOptions> {
    let header = select(vec![HeaderLine::Use, HeaderLine::Ignore, HeaderLine::Absent]);
    let layout = prop_oneof![
        3 => (dialects(), header, 0..2_usize).prop_map(|(dialect, header, skip_lines)| {
            ReadLayout::Delimited(ReadDelimited { skip_lines, ..rows(dialect, header) })
        }),
        2 => select(vec![HeaderLine::Use, HeaderLine::Absent]).prop_map(|header| {
            ReadLayout::Delimited(ReadDelimited { detect: true, ..rows(Dialect::csv(), header) })
        }),
        2 => select(vec![JsonLayout::Sequence, JsonLayout::Array]).prop_map(ReadLayout::Json),
        1 => select(vec!["", "~~"]).prop_map(|end| ReadLayout::Text(ReadText { separator: end.into(), keep_separator: false })),
    ];
    let charset = select(vec![Charset::Utf8, Charset::Detect, Charset::Ascii, Charset::Windows1252, Charset::Utf16Le]);
    (layout, charset, select(vec![8, 1000]), any::<bool>()).prop_map(|(layout, charset, max_record_length, lenient)| {
        ReadOptions { layout, charset, max_record_length, lenient }
    })
}

/// Mostly markup, so that the parsers get far.
fn any_input() -> impl Strategy<Value = Vec<u8>> {
    let pieces =
        "a , \t \n \r \r\n \" \"\" \\ || ~~ # é 😀 [ ] { } : \"k\": [1, 12 -1.5e+3 null \n\0 \u{feff}".split(' ');
    let piece = prop_oneof![
        9 => select(pieces.map(|piece| piece.as_bytes().to_vec()).collect::<Vec<_>>()),
        1 => vec(any::<u8>(), 1..3),
    ];
    vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

/// What is read, without what depends on how much had been fetched.
fn outcomes(reader: impl Iterator<Item = Result<Record, Box<BadInput>>>) -> Vec<Result<Record, (Damage, String)>> {
    reader.map(|item| item.map_err(|bad| (bad.damage, bad.error.message))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn delimited_rows_read_back(dialect in dialects(), charset in unicode_charsets(), table in vec(vec(awkward_text(), 2), 1..5)) {
        let row = |cells: Vec<String>| Value::ListMap(["p", "q"].into_iter().zip(cells.into_iter().map(Value::from)).collect());
        let records: Vec<_> = table.into_iter().map(row).collect();
        let (bytes, _) = write(&WriteOptions { charset, ..writing_rows(dialect.clone()) }, &records);
        let options = ReadOptions { charset, ..reading(ReadLayout::Delimited(rows(dialect, HeaderLine::Use))) };
        prop_assert_eq!(values(&options, bytes), records);
    }

    #[test]
    fn json_reads_back(is_array: bool, charset in unicode_charsets(), records in vec(json_value(), 0..4)) {
        let layout = if is_array { JsonLayout::Array } else { JsonLayout::Sequence };
        let (bytes, _) = write(&WriteOptions { charset, ..writing(WriteLayout::Json(layout)) }, &records);
        prop_assert_eq!(values(&ReadOptions { charset, ..reading(ReadLayout::Json(layout)) }, bytes), records);
    }

    #[test]
    fn any_bytes_resume_after_every_record(options in any_options(), input in any_input()) {
        let all = outcomes(reader(&options, &input));
        let mut first = reader(&options, &input);
        for (index, outcome) in all.iter().enumerate() {
            first.next();
            if !matches!(outcome, Err((Damage::Unreadable, _))) {
                let mut second = reader(&options, &input);
                second.resume(first.resume_point()).unwrap();
                prop_assert_eq!(&outcomes(second)[..], &all[index + 1..]);
            }
        }
    }

    #[test]
    fn chunks_hold_what_the_reader_would_have_read(
        options in any_options(),
        rows in vec((any_input(), select(vec!["\n", "\r\n", "}\n{", "\"\n\"", "\n{\"k\":1}\n{}\n"])), 0..5),
        lines in 1..4_usize,
    ) {
        let input: Vec<u8> = rows.into_iter().flat_map(|(row, end)| [row, end.into()].concat()).collect();
        let (mut chunked, mut found) = (reader(&options, &input), Vec::new());
        loop {
            match chunked.next_chunk(lines, 1000) {
                Some(chunk) => found.extend(chunk.records()),
                None => match chunked.next() {
                    Some(item) => found.push(item),
                    None => break,
                },
            }
        }
        // Where broken JSON runs on into the next chunk, the parser words its complaint differently.
        let gist = |item: Result<Record, Box<BadInput>>| item.map_err(|bad| (bad.damage, bad.record));
        let whole: Vec<_> = reader(&options, &input).map(gist).collect();
        prop_assert_eq!(found.into_iter().map(gist).collect::<Vec<_>>(), whole);
    }

    #[test]
    fn the_edge_of_a_fetch_changes_nothing(options in any_options(), input in any_input(), edge in 0..40_usize) {
        let end = match &options.layout {
            ReadLayout::Delimited(layout) => layout.dialect.line_end.clone(),
            ReadLayout::Text(layout) if !layout.separator.is_empty() => layout.separator.clone(),
            _ => "\n".to_owned(),
        };
        let mut options = ReadOptions { charset: Charset::Utf8, ..options };
        if let ReadLayout::Delimited(layout) = &mut options.layout {
            // Detection goes by the rows of the first fetch.
            (layout.skip_lines, layout.detect) = (1, false);
        }
        let after_padding = |length| {
            let padded = [" ".repeat(length).as_bytes(), end.as_bytes(), &input].concat();
            let skipped = usize::from(matches!(options.layout, ReadLayout::Text(_)));
            let outcomes = outcomes(reader(&options, &padded)).into_iter().skip(skipped);
            outcomes.map(|outcome| outcome.map(|record| record.value)).collect::<Vec<_>>()
        };
        prop_assert_eq!(after_padding(CHUNK - edge), after_padding(1));
    }
}
