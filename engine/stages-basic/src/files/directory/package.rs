//! What one file holds: its own content, or the members of a zip or tar archive.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use globset::GlobMatcher;
use zip::{CompressionMethod, ZipArchive};

use super::input::{Codec, Head, Promise, Stretch};
use crate::formats::Content;

/// The most bytes that are read to list a zip archive, which is enough for about 200,000 members.
const MAX_ZIP_LIST: u64 = 32 << 20;
/// Bounds a tar member's name, with its other extended headers.
const MAX_TAR_HEADER: u64 = 1 << 20;
const TAR_BLOCK: u64 = 512;

pub struct Unpacking {
    /// Off for a format that is a zip itself, or that takes a file as it is.
    pub is_on: bool,
    pub members: GlobMatcher,
    pub max_expansion: u64,
}

pub enum Package {
    Plain(File),
    Compressed(Stretch),
    Zip(Stretch, Vec<ZipMember>),
    Tar(Stretch),
}

pub struct ZipMember {
    name: String,
    start: u64,
    length: u64,
    /// Or why it cannot be unpacked.
    codec: Result<Option<Codec>, &'static str>,
    promise: Promise,
}

pub struct Member {
    /// Its path in the archive, if it is in one.
    pub name: Option<String>,
    /// What to ask [`Package::member`] for to get the next one.
    pub next: u64,
    pub content: io::Result<Box<dyn Content>>,
}

impl Package {
    pub fn open(file: File, head: &Head, unpacking: &Unpacking) -> io::Result<Self> {
        let packed = Self::packed(file.try_clone()?, file.metadata()?.len(), head, unpacking)?;
        Ok(packed.unwrap_or(Package::Plain(file)))
    }

    /// `None` if there is nothing to unpack in this file, which has `size` bytes and may be anywhere.
    pub fn packed(mut file: impl Content, size: u64, head: &Head, unpacking: &Unpacking) -> io::Result<Option<Self>> {
        let stretch = |file| Stretch::of_file(file, unpacking.max_expansion);
        if !unpacking.is_on {
            return Ok(None);
        }
        if let Some(codec) = Codec::of_content(head) {
            let content = stretch(file).unpacked(Some(codec), None);
            // Damage is reported where reading meets it, after the records before it.
            let is_tar = Head::of(content.clone()).is_ok_and(|head| is_tar(&head));
            return Ok(Some(if is_tar { Package::Tar(content) } else { Package::Compressed(content) }));
        }
        if head.0.starts_with(b"PK\x03\x04") || head.0.starts_with(b"PK\x05\x06") {
            let members = list_zip(&mut file)?;
            // A workbook is a zip too, and the reader says what to do about one.
            if members.iter().any(|member| matches!(&*member.name, "[Content_Types].xml" | "mimetype")) {
                return Ok(None);
            }
            let wanted = members.iter().filter(|member| unpacking.wants(&member.name));
            let unpacked = wanted.fold(0, |sum: u64, member| sum.saturating_add(member.promise.size));
            let content = stretch(file);
            content.allow(size, unpacked)?;
            return Ok(Some(Package::Zip(content, members)));
        }
        Ok(is_tar(head).then(|| Package::Tar(stretch(file))))
    }

    /// The first wanted member from the cursor on.
    pub fn member(&self, cursor: u64, unpacking: &Unpacking) -> io::Result<Option<Member>> {
        let only = |content: Box<dyn Content>| Some(Member { name: None, next: 1, content: Ok(content) });
        let found = match self {
            Package::Plain(_) | Package::Compressed(_) if cursor > 0 => None,
            Package::Plain(file) => {
                let mut file = file.try_clone()?;
                file.rewind()?;
                only(Box::new(file))
            }
            Package::Compressed(content) => only(Box::new(content.clone())),
            Package::Zip(archive, members) => {
                let mut rest = (0..).zip(members).skip(cursor as usize);
                rest.find(|(_, member)| unpacking.wants(&member.name)).map(|(index, member)| {
                    let packed = archive.part(member.start, Some(member.length));
                    let content = member.codec.map(|codec| packed.unpacked(codec, Some(member.promise)));
                    Member::archived(&member.name, index + 1, content.map_err(io::Error::other))
                })
            }
            Package::Tar(archive) => tar_member(archive, cursor, unpacking)?,
        };
        if found.is_none() && cursor == 0 {
            let pattern = unpacking.members.glob();
            let remedy = "Change Files in archives, where `**/` stands for any folders";
            return Err(io::Error::other(format!("No file in the archive matches `{pattern}`. {remedy}.")));
        }
        Ok(found)
    }
}

impl Unpacking {
    fn wants(&self, name: &str) -> bool {
        let file_name = name.rsplit('/').next().unwrap_or(name);
        // macOS adds these to the archives that it makes.
        let is_litter = file_name.starts_with("._") || file_name == ".DS_Store";
        !is_litter && self.members.is_match(name.trim_start_matches("./"))
    }
}

impl Member {
    fn archived(name: &str, next: u64, content: io::Result<Stretch>) -> Self {
        let content = content.map(|content| match Codec::of_name(name) {
            None => Box::new(content) as _,
            codec => Box::new(content.unpacked(codec, None)) as _,
        });
        Self { name: Some(name.to_owned()), next, content }
    }
}

fn is_tar(head: &Head) -> bool {
    matches!(head.0.get(257..263), Some(b"ustar\0" | b"ustar ")) && head.0[..257].contains(&0)
}

fn tar_member(archive: &Stretch, mut cursor: u64, unpacking: &Unpacking) -> io::Result<Option<Member>> {
    let damaged = |error| io::Error::other(format!("The tar archive cannot be read on: {error}"));
    loop {
        let mut rest = tar::Archive::new(archive.part(cursor, Some(MAX_TAR_HEADER)));
        let Some(entry) = rest.entries()?.next().transpose().map_err(damaged)? else {
            // A compressed archive's checksum comes after its last member.
            io::copy(&mut archive.part(cursor + TAR_BLOCK, None), &mut io::sink())?;
            return Ok(None);
        };
        let (start, size, kind) = (cursor + entry.raw_file_position(), entry.size(), entry.header().entry_type());
        let next = start.saturating_add(size.div_ceil(TAR_BLOCK).saturating_mul(TAR_BLOCK));
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if (kind.is_file() || kind.is_gnu_sparse()) && unpacking.wants(&name) {
            let sparse = || io::Error::other("It is a sparse file. Unpack the archive.");
            let content = kind.is_file().then(|| archive.part(start, Some(size))).ok_or_else(sparse);
            return Ok(Some(Member::archived(&name, next, content)));
        }
        cursor = next;
    }
}

fn list_zip(file: &mut impl Content) -> io::Result<Vec<ZipMember>> {
    let mut input = Rationed { input: BufReader::with_capacity(1024, file), left: MAX_ZIP_LIST };
    let listed = ZipArchive::new(&mut input).and_then(|mut archive| {
        let mut members = Vec::new();
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index)?;
            let codec = match entry.compression() {
                _ if entry.encrypted() => Err("It is encrypted. Unpack the archive with its password."),
                CompressionMethod::STORE => Ok(None),
                CompressionMethod::DEFLATE => Ok(Some(Codec::Deflate)),
                CompressionMethod::ZSTD => Ok(Some(Codec::Zstd)),
                _ => Err("It is compressed with neither Deflate nor Zstandard. Unpack the archive."),
            };
            if let (true, Some(start)) = (entry.is_file(), entry.data_start()) {
                let (name, length) = (entry.name()?.into_owned(), entry.compressed_size());
                let promise = Promise { size: entry.size(), crc: entry.crc32() };
                members.push(ZipMember { name, start, length, codec, promise });
            }
        }
        Ok(members)
    });
    listed.map_err(|error| match input.left {
        0 => io::Error::other("The zip archive is cut short, or its list of files is over 32 MiB. Unpack it."),
        _ => io::Error::other(format!("The zip archive is damaged or cut short: {error}. Copy it again.")),
    })
}

/// Ends after some bytes have been read, wherever they were.
struct Rationed<R> {
    input: R,
    left: u64,
}

impl<R: Read> Read for Rationed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.by_ref().take(self.left).read(buffer).inspect(|&length| self.left -= length as u64)
    }
}

impl<R: Seek> Seek for Rationed<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.input.seek(to)
    }
}
