//! Files as people save them.

use super::*;
use crate::format::window::CHUNK;

fn detecting(header: HeaderLine) -> ReadOptions {
    let layout = ReadLayout::Delimited(ReadDelimited { detect: true, ..rows(Dialect::csv(), header) });
    ReadOptions { charset: Charset::Detect, ..reading(layout) }
}

/// Each record as JSON without its quotes, or its error.
fn read_as(header: HeaderLine, input: impl AsRef<[u8]>) -> String {
    let describe = |item: Result<Record, Box<BadInput>>| match item {
        Ok(record) => as_json(&record.value).replace('"', ""),
        Err(bad) => bad.error.message,
    };
    reader(&detecting(header), input.as_ref()).map(describe).collect()
}

fn read(input: impl AsRef<[u8]>) -> String {
    read_as(HeaderLine::Use, input)
}

fn detected(input: impl AsRef<[u8]>) -> Vec<String> {
    let last = reader(&detecting(HeaderLine::Use), input.as_ref()).last().unwrap().unwrap();
    last.header.attributes().iter().map(|(name, value)| format!("{name}={value}")).collect()
}

#[test]
fn one_table_is_read_alike_however_it_was_saved() {
    let saved = [
        "tree,age\nelm,12\nash,7\n",
        "tree;age\r\nelm;12\r\nash;7",
        "tree\tage\relm\t12\rash\t7\r",
        "\"tree\"|\"age\"\n\"elm\"|12\n\"ash\"|7\n",
        "sep=:\r\ntree:age\r\nelm:12\r\nash:7\r\n",
        "\"sep=;\"\nTrees\ntree;age\nelm;12\nash;7\n",
        "Trees\ntree,age\nelm,12\nash,7\n",
        "Trees, by age\n\ntree,age\nelm,12\nash,7\n",
        "Trees, by age;\nWeek 9;\n;\ntree;age\nelm;12\n;\n \nash;7\n;\n",
        "\n,\n tree\u{a0},age \nelm,12\n\nash,7\n",
        "tree, age\n\"elm\", 12\nash, \"7\"\n",
        "tree, age\nelm,\"12\"\nash, 7\n",
        "tree,age,,\nelm,12,,\nash,7\n",
    ];
    for input in saved {
        assert_eq!(read(input), "{tree:elm,age:12}{tree:ash,age:7}", "{input:?}");
    }
}

#[test]
fn what_only_looks_like_a_delimiter_or_a_title_is_data() {
    let cases = [
        ("a;b\nx;1,5\ny;2,5\n", "{a:x,b:1,5}{a:y,b:2,5}"),
        ("a;b, net\nx;1,5\n", "{a:x,b, net:1,5}"),
        ("a,b\n1,2;3\n4,5;6\n", "{a:1,b:2;3}{a:4,b:5;6}"),
        ("a,b\nv,w|x\ny,z|z\n", "{a:v,b:w|x}{a:y,b:z|z}"),
        ("a,b\n\nx,y\nz,1\n", "{a:x,b:y}{a:z,b:1}"),
        (",b\nx,y\nz,1\n", "{:x,b:y}{:z,b:1}"),
        ("a\nx\n\"y,z\"\n", "{a:x}{a:y,z}"),
        ("a,b\n\"\",\n", "{a:,b:}"),
        ("Output\nland,2023,2024\nx,1,2\n", "{land:x,2023:1,2024:2}"),
    ];
    for (input, expected) in cases {
        assert_eq!(read(input), expected, "{input:?}");
    }
    assert_eq!(read_as(HeaderLine::Absent, "x;1,5\ny;2,5\n"), "{0:x,1:1,5}{0:y,1:2,5}");
}

#[test]
fn doubt_is_reported() {
    let cases = [
        ("# comment, here\nid,name\n1,a\n", "Line 1: The first row looks like a title or a comment"),
        ("Exported,2024-01-01\nid,name\n1,a\n", "Line 1: The first row looks like a title or a comment"),
        ("a,b;c\nx,y;z\n", "Line 1: The delimiter could be a comma or a semicolon."),
        ("name\nLee, Ann\nRay, Bo\n", "Line 1: The first row has one column, but most rows have a comma"),
        ("price\n7,5\n8,5\n", "Line 1: The first row has one column"),
        ("Trees\n1;2\n3;4\n", "Line 1: The first row has one column, but most rows have a semicolon"),
        ("a,b\nx,y,z\nu,v,w\n", "Line 2: The row has 3 columns"),
        ("a,b,\n1,2,3\n", "Line 2: The row has 3 columns"),
        ("a,a \n1,2\n", "Line 1: The header has two columns named `a`"),
    ];
    for (input, expected) in cases {
        assert!(read(input).starts_with(expected), "{input:?}: {}", read(input));
    }
}

#[test]
fn the_charset_is_found_for_each_record() {
    for text in ["é;n\n€;1\n", "名前;n\n山田;1\n"] {
        for pair in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(read(text.encode_utf16().flat_map(pair).collect::<Vec<_>>()), read(text));
        }
    }
    assert_eq!(read(b"\xe9;n\n\x80;1\n\xc3\xa9;2\n"), "{é:€,n:1}{é:é,n:2}");
    assert!(read(b"a,b\n\xc3\xa9,\xe9\n").contains("only partly UTF-8"));
    assert!(read(b"\xef\xbb\xbfa\n\xe9\n").contains("not valid UTF-8"));
    for foreign in [&b"a\n\xcc\xee\xf1\xea\xe2\xe0\n"[..], b"a\ncaf\x82\n", b"a\nM\x81ller\n"] {
        assert!(read(foreign).contains("does not look like Windows-1252"), "{foreign:?}");
    }
}

#[test]
fn a_late_accent_is_read_rightly_in_either_charset() {
    for (accent, charset) in [(&b"\xe9"[..], "Windows-1252"), ("é".as_bytes(), "UTF-8")] {
        let input =
            [b"a,b\n", format!("x,{}\n", "y".repeat(999)).repeat(CHUNK / 400).as_bytes(), b"z,", accent].concat();
        assert!(read(&input).ends_with("{a:z,b:é}"));
        assert_eq!(detected(&input)[0], format!("detected.charset={charset}"));
    }
}

#[test]
fn records_say_what_was_detected() {
    let expected = ["detected.charset=Windows-1252", "detected.delimiter=semicolon", "detected.skipped_lines=2"];
    assert_eq!(detected(b"Caf\xe9s\r\n\r\na;b\r\n1;2\r\n"), expected);
}
