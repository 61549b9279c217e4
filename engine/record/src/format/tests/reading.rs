//! What each kind of input is read as.

use super::*;
use crate::Type;

/// Each expected item is a record as JSON, or the start of a damage and its message.
#[track_caller]
fn check(options: &ReadOptions, input: impl AsRef<[u8]>, expected: &[&str]) {
    let describe = |item: Result<Record, Box<BadInput>>| match item {
        Ok(record) => as_json(&record.value),
        Err(bad) => format!("{:?} {}", bad.damage, bad.error.message),
    };
    let items: Vec<_> = reader(options, input.as_ref()).map(describe).collect();
    let agree =
        items.len() == expected.len() && items.iter().zip(expected).all(|(item, start)| item.starts_with(start));
    assert!(agree, "read {items:#?}, expected {expected:#?}");
}

fn headless(dialect: Dialect) -> ReadOptions {
    reading(ReadLayout::Delimited(rows(dialect, HeaderLine::Absent)))
}

fn csv_where(change: impl FnOnce(&mut ReadDelimited)) -> ReadOptions {
    let mut layout = rows(Dialect::csv(), HeaderLine::Use);
    change(&mut layout);
    reading(ReadLayout::Delimited(layout))
}

fn lines(separator: &str, keep_separator: bool) -> ReadOptions {
    reading(ReadLayout::Text(ReadText { separator: separator.into(), keep_separator }))
}

#[test]
fn csv_keeps_spaces_quotes_and_line_breaks() {
    let input = "id,note\r\n 1 ,\"up,\ndown\"\n\n2,\"a \"\"big\"\" one\"\r3,6\" nail\\n\n4,";
    let expected = [
        r#"{"id":" 1 ","note":"up,\ndown"}"#,
        r#"{"id":"2","note":"a \"big\" one"}"#,
        r#"{"id":"3","note":"6\" nail\\n"}"#,
        r#"{"id":"4","note":""}"#,
    ];
    check(&csv_with_header(), input, &expected);
}

#[test]
fn each_dialect_has_its_own_markup() {
    let custom = Dialect { delimiter: ";".into(), quote: Some(b'\''), escape: Some(b'^'), ..Dialect::csv() };
    let long = Dialect { delimiter: "::".into(), line_end: "~~".into(), comment: Some(b'#'), ..Dialect::csv() };
    check(&headless(Dialect::rfc4180()), "1\r\n\r\n2\r\n", &[r#"{"0":"1"}"#, r#"{"0":""}"#, r#"{"0":"2"}"#]);
    check(
        &headless(Dialect::mysql()),
        "a\\tb\t\"q\"\t\\N\t\\\\N\n",
        &[r#"{"0":"a\tb","1":"\"q\"","2":null,"3":"\\N"}"#],
    );
    check(&headless(Dialect::tabs()), " one \t \"t\two\" \tx,y\n", &[r#"{"0":"one","1":"t\two","2":"x,y"}"#]);
    check(&headless(Dialect::postgres_csv()), "7,,\"\"\n", &[r#"{"0":"7","1":null,"2":""}"#]);
    check(&headless(custom), "a;'b;c';d^;e;^é", &[r#"{"0":"a","1":"b;c","2":"d;e","3":"^é"}"#]);
    check(&headless(long), "#note~~a:b::c\nd~~", &[r#"{"0":"a:b","1":"c\nd"}"#]);
}

#[test]
fn csv_options_shape_the_record() {
    check(&csv_where(|csv| csv.skip_lines = 2), "\"title\n\np\n1\n", &[r#"{"p":"1"}"#]);
    check(&csv_where(|csv| csv.header = HeaderLine::Ignore), "p\n1\n", &[r#"{"0":"1"}"#]);
    check(&csv_where(|csv| csv.as_list = true), "p\n1\n", &[r#"[{"header":"p","value":"1"}]"#]);
    check(&csv_where(|csv| csv.null_text = Some("n/a".into())), "p,q\nn/a,N/A", &[r#"{"p":null,"q":"N/A"}"#]);
    check(&csv_where(|csv| csv.allow_missing_columns = true), "p,q\n1\n", &[r#"{"p":"1"}"#]);
    let extra = csv_where(|csv| csv.extra_column_prefix = Some("x".into()));
    check(&extra, "p\n1,2\n3\n", &[r#"{"p":"1","x01":"2"}"#, r#"{"p":"3"}"#]);
}

#[test]
fn a_bad_row_names_its_line_and_reading_goes_on() {
    let input = "p,q\n\"a\nb\",2\n3,4,5\n6\n\"7\"x,8\n9,10\n\"11,12\n13,14\n";
    let expected = [
        r#"{"p":"a\nb","q":"2"}"#,
        "Malformed Line 4: The row has 3 columns, and the header 2.",
        "Malformed Line 5: The row has 1 column, and the header 2.",
        "Malformed Line 6: Column 1 goes on after its closing quote.",
        r#"{"p":"9","q":"10"}"#,
        "Unreadable Line 8: A quote in this row is never closed.",
    ];
    check(&csv_with_header(), input, &expected);
    let bad = reader(&csv_with_header(), b"p\n1,2\r\n").next().unwrap().unwrap_err();
    assert_eq!(bad.error.code, "DELIMITED_PARSER_01");
    assert_eq!(as_json(&bad.record.value), r#"{"columns":["1","2"],"headers":["p"],"text":"1,2"}"#);
}

#[test]
fn a_header_that_would_lose_data_is_refused_unless_lenient() {
    check(&csv_with_header(), "p,p\n1,2\n", &["Unreadable Line 1: The header has two columns named `p`."]);
    check(&csv_with_header(), "p;q\n1;2\n", &["Unreadable Line 1: The header is the single column `p;q`."]);
    check(&csv_with_header(), "\"p;q\"\n1\n", &[r#"{"p;q":"1"}"#]);
    check(&ReadOptions { lenient: true, ..csv_with_header() }, "p,p\n1,2\n", &[r#"{"p":"2"}"#]);
}

#[test]
fn a_byte_order_mark_is_dropped_and_decides_the_charset() {
    let text = "\u{feff}\"sku\",\"n\"\r\n007,é\r\n";
    let utf16 = |pair: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(pair).collect::<Vec<_>>();
    for input in [text.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        check(&csv_with_header(), input, &[r#"{"sku":"007","n":"é"}"#]);
    }
    check(&csv_with_header(), &utf16(u16::to_le_bytes)[2..], &["Unreadable Line 1: The data is UTF-16LE."]);
    check(&csv_with_header(), b"PK\x03\x04...", &["Unreadable Line 1: The data is a zip archive"]);
}

#[test]
fn bytes_outside_the_charset_are_an_error_unless_lenient() {
    let input = b"p,q\n\xe9\x80,1\nok,2\n";
    let first_is = |options, first| check(&options, input, &[first, r#"{"p":"ok","q":"2"}"#]);
    first_is(csv_with_header(), "Malformed Line 2: The text is not valid UTF-8.");
    first_is(ReadOptions { lenient: true, ..csv_with_header() }, "{\"p\":\"\u{fffd}\",\"q\":\"1\"}");
    first_is(ReadOptions { charset: Charset::Windows1252, ..csv_with_header() }, r#"{"p":"é€","q":"1"}"#);
    first_is(ReadOptions { charset: Charset::Latin1, ..csv_with_header() }, "{\"p\":\"é\u{80}\",\"q\":\"1\"}");
    check(&json_values(), b"\"\xe9\" 1", &["Malformed Line 1: The text is not valid UTF-8.", "1"]);
}

#[test]
fn json_numbers_take_their_type_from_their_size_and_spelling() {
    let input = "2147483647 -0 2147483648 9223372036854775808 -123456789012345678901234567890 3e2 1e30 -0.0";
    let read = values(&json_values(), input);
    let types: Vec<_> = read.iter().map(Value::value_type).collect();
    use Type::*;
    assert_eq!(types, [Integer, Integer, Long, Decimal, Decimal, Double, Double, Double]);
    let texts: Vec<_> = read.iter().map(as_json).collect();
    assert_eq!(texts.join(" "), input.replace("-0 ", "0 ").replace("3e2 1e30", "300.0 1.0E30"));
    check(&json_values(), r#"{"p":1,"q":[99999999999999999999],"p":3}"#, &[r#"{"p":3,"q":[99999999999999999999]}"#]);
}

#[test]
fn broken_json_costs_one_record_and_yields_no_fragments() {
    let input = "{\"n\":1}{\"n\":\n{\"n\":3}\n{\n  \"n\": oops,\n  \"m\": {\"n\": 4}\n}\n{\"n\":5}\n{\"n\"";
    let expected =
        [r#"{"n":1}"#, "Malformed Line 1:", r#"{"n":3}"#, "Malformed Line 3:", r#"{"n":5}"#, "Malformed Line 8:"];
    check(&json_values(), input, &expected);
    let deep = format!("{}{} 1", "[".repeat(100_000), "]".repeat(100_000));
    check(&json_values(), deep, &["Malformed Line 1: The record is not valid JSON: it nests over", "1"]);
}

#[test]
fn a_json_array_must_be_whole() {
    let array = reading(ReadLayout::Json(JsonLayout::Array));
    check(&array, " [ 1 , [2,{\"m\":null}] ] ", &["1", r#"[2,{"m":null}]"#]);
    check(&array, "[]", &[]);
    check(&array, "{}", &["Unreadable Line 1: The data is not a JSON array."]);
    check(&array, "[1,\n2", &["1", "2", "Unreadable Line 2: The JSON array is not closed."]);
    check(&array, "[1 2]", &["1", "Unreadable Line 1: A comma is missing"]);
    check(&array, "[1] 2", &["1", "Unreadable Line 1: There is more after"]);
}

#[test]
fn text_ends_at_any_line_end_or_at_its_separator() {
    check(
        &lines("", false),
        "a\r\nb\r\r c",
        &[r#"{"text":"a"}"#, r#"{"text":"b"}"#, r#"{"text":""}"#, r#"{"text":" c"}"#],
    );
    check(&lines(";", true), "a\n;b", &[r#"{"text":"a\n;"}"#, r#"{"text":"b"}"#]);
}

#[test]
fn the_limit_counts_characters_and_costs_one_record() {
    let limited = |options| ReadOptions { max_record_length: 4, ..options };
    check(&limited(lines("", false)), "ééééé\néééé", &["TooLong Line 1:", r#"{"text":"éééé"}"#]);
    let lenient = ReadOptions { lenient: true, ..lines("", false) };
    check(&limited(lenient), "ééééé", &[r#"{"text":"éééé","truncated":true}"#]);
    check(&limited(csv_with_header()), "p\n\"1\n2\n3\"\n4", &["TooLong Line 2:", r#"{"p":"4"}"#]);
    check(&limited(json_values()), "123456 \"éé\"", &["TooLong Line 1:", "\"éé\""]);
}

#[test]
fn an_endless_record_is_refused() {
    let mut reader = Reader::new(std::io::repeat(b'x'), Arc::new(lines("", false)), Arc::default());
    assert!(reader.next().unwrap().unwrap_err().error.message.contains("No record ends within 16 MiB"));
    assert!(reader.next().is_none());
}

#[test]
fn ordinary_files_are_cut_into_chunks_between_their_records() {
    let csv = (csv_with_header(), "a,b\n1,x\n2,\"y\"\"\"\n3,\"z\nz\"\n4,5\" nail\n");
    let json = (json_values(), "{}\n{\"a\":1}\r\n{\"b\":\n2}\n{}\n{}");
    for ((options, input), expected) in [(csv, vec![1, 1, 1]), (json, vec![1, 1, 1])] {
        let mut reader = reader(&options, input.as_bytes());
        reader.next();
        let chunks = std::iter::from_fn(|| reader.next_chunk(2, 1000));
        assert_eq!(chunks.map(|chunk| chunk.records().count()).collect::<Vec<_>>(), expected, "{input}");
    }
}

#[test]
fn a_json_fraction_that_a_double_would_change_stays_exact_unless_lenient() {
    let input = "[12345678901234567.89, 0.30000000000000004, 1.50000000000000000, 1.5e300]\n";
    let read = |lenient| as_json(&values(&ReadOptions { lenient, ..json_values() }, input)[0]);
    assert_eq!(read(false), "[12345678901234567.89,0.30000000000000004,1.5,1.5E300]");
    assert_eq!(read(true), "[1.2345678901234568E16,0.30000000000000004,1.5,1.5E300]");
}
