//! Compressed files and archives in Directory.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::directory::{gzip, read, read_output, start};
use crate::disk::Disk;

pub fn zip(method: CompressionMethod, members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn tar(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, name, &content[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zstd(content: &[u8]) -> Vec<u8> {
    zstd::encode_all(content, 1).unwrap()
}

fn first_error(content: &[u8], settings: &str) -> String {
    let disk = Disk::new();
    disk.write("in/a", content);
    let mut origin = start(&disk, &format!("after_reading: delete\n{settings}"), None);
    let output = read_output(&mut *origin, usize::MAX);
    origin.commit(&origin.offset()).unwrap();
    assert!(disk.path("in/a").exists());
    output.rejected[0].error.message.clone()
}

#[test]
fn a_restart_after_every_record_reads_each_member_once() {
    let long_name = format!("{}/d.csv", "deep".repeat(40));
    let members = [
        ("a.csv", b"Title\n\nid;n\n1;\xe9\n2;y\n".to_vec()),
        ("notes.txt", b"id\nunwanted\n".to_vec()),
        ("__MACOSX/._a.csv", b"id\nlitter\n".to_vec()),
        ("empty.csv", Vec::new()),
        ("b.csv", b"id\n3\n\"open\n".to_vec()),
        ("sub/c.csv.gz", gzip("id\n4\n5\n")),
        (&long_name, b"id\n6".to_vec()),
    ];
    let [deflated, stored] = [CompressionMethod::DEFLATE, CompressionMethod::STORE].map(|method| zip(method, &members));
    for (kind, content) in
        [deflated, stored, tar(&members), gzip(tar(&members)), zstd(&tar(&members))].iter().enumerate()
    {
        let disk = Disk::new();
        disk.write("in/a", content);
        disk.write("in/b", [zstd(b"id\n7\n"), zstd(b"8\n")].concat());
        let (mut offset, mut all) = (None, Vec::new());
        for _ in 0..11 {
            let mut origin = start(&disk, "order: lexicographical\narchive_pattern: '**/*.csv*'", offset.as_ref());
            all.extend(read(&mut *origin, 1));
            offset = Some(origin.offset());
        }
        assert_eq!(all.join(" "), "1 2 3 SPOOLDIR_01 4 5 6 7 8", "{kind}");
    }
}

#[test]
fn a_record_names_its_member() {
    let disk = Disk::new();
    disk.write("in/a.zip", zip(CompressionMethod::DEFLATE, &[("sub/b.csv", b"id\n1\n".to_vec())]));
    let header = read_output(&mut *start(&disk, "", None), 1).lanes[0].remove(0).header;
    let attributes =
        ["filename", "filePathInsideArchive", "fileNameInsideArchive"].map(|name| header.attribute(name).unwrap());
    assert_eq!(attributes, ["a.zip", "sub", "b.csv"]);
}

#[test]
fn a_bad_archive_is_refused_with_the_reason_and_kept() {
    let members = [("a.csv", b"id\n1234\n".to_vec())];
    let stored = zip(CompressionMethod::STORE, &members);
    let mut altered = stored.clone();
    altered[stored.windows(4).position(|run| run == b"1234").unwrap()] = b'9';
    let cases = [
        (altered, "", "checksum is wrong"),
        (stored[..stored.len() - 30].to_vec(), "", "cut short"),
        (tar(&members)[..515].to_vec(), "", "cut short"),
        (zstd(b"id\n1\n")[..8].to_vec(), "", "damaged"),
        (stored, "archive_pattern: '*.json'", "No file in the archive matches `*.json`"),
        (zip(CompressionMethod::STORE, &[("[Content_Types].xml", Vec::new())]), "", "Excel workbook"),
    ];
    for (content, settings, reason) in cases {
        let message = first_error(&content, settings);
        assert!(message.contains(reason), "{reason}: {message}");
    }
}

#[test]
fn expansion_beyond_the_limit_is_refused() {
    let spaces = zstd(&vec![b' '; 1 << 20]).repeat(100);
    assert!(first_error(&spaces, "format: json").contains("over 500 times its size"));

    let mut boastful = zip(CompressionMethod::DEFLATE, &[("a.csv", b"id\n1\n".to_vec())]);
    let listed = boastful.windows(4).position(|run| run == b"PK\x01\x02").unwrap();
    boastful[listed + 24..listed + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    assert!(first_error(&boastful, "").contains("over 500 times its size"));
}
