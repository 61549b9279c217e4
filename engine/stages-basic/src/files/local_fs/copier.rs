//! Copies the files that whole file records stand for.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use millrace_formats_binary::whole::{self, FILE_INFO};
use millrace_record::expression::Expression;
use millrace_record::{Map, Record, RecordError, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form};
use sha2::Digest;

use crate::files::TEMPORARY_PREFIX;

/// Leaves room for what a temporary name adds.
const MAX_NAME_BYTES: usize = 180;

#[derive(Form)]
pub struct CopyForm {
    /// The name of each copy. The prefix goes before it, with nothing between.
    #[setting(default = "${record:value('/fileInfo/filename')}", required)]
    file_name: Expression,
    /// What to do when a file of that name is there already.
    #[setting(label = "If the file exists", default = "error")]
    if_exists: IfExists,
    /// Such as `640` or `rw-r-----`. If this is blank, a copy has those of any new file.
    #[setting(advanced, example = "${record:value('/fileInfo/permissions')}")]
    permissions: Option<Expression>,
    /// Puts a checksum of each copy into its event.
    #[setting(default = "none", advanced)]
    checksum: Checksum,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum IfExists {
    #[choice(label = "Treat the record as an error")]
    Error,
    Overwrite,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Checksum {
    None,
    #[choice(value = "md5", label = "MD5")]
    Md5,
    #[choice(value = "sha1", label = "SHA-1")]
    Sha1,
    #[choice(value = "sha256", label = "SHA-256")]
    Sha256,
    #[choice(value = "sha512", label = "SHA-512")]
    Sha512,
    #[choice(value = "murmur3_32", label = "MurmurHash3, 32 bits")]
    Murmur32,
    #[choice(value = "murmur3_128", label = "MurmurHash3, 128 bits")]
    Murmur128,
}

impl CopyForm {
    pub fn translate(from: &mut Translation) {
        from.text("file_name", "fileNameEL", "");
        let actions = [("TO_ERROR", "error"), ("OVERWRITE", "overwrite")];
        from.choice("if_exists", "wholeFileExistsAction", "TO_ERROR", &actions);
        from.text("permissions", "permissionEL", "");
        if from.get_flag("includeChecksumInTheEvents", false) {
            from.same_choice("checksum", "checksumAlgorithm", "MD5");
        }
    }
}

pub struct Copier {
    form: CopyForm,
    prefix: String,
    /// The final paths of the copies that do not have them yet.
    awaited: HashSet<PathBuf>,
}

/// A copy that is about to be made.
pub struct Order {
    pub name: String,
    source: File,
    mode: Option<u32>,
    checksum: Checksum,
    source_info: Value,
}

impl Order {
    /// Gives what the copy's event says beside its path.
    pub fn fulfil(mut self, temporary: &Path, wants_event: bool) -> io::Result<Map> {
        let mut copy = File::create_new(temporary)?;
        io::copy(&mut self.source, &mut copy)?;
        let mut details = Map::from_iter([("sourceFileInfo", self.source_info)]);
        let algorithm = Checksum::OPTIONS.iter().find(|(option, ..)| *option == self.checksum && wants_event);
        if let Some((checksum, name, _)) = algorithm
            && let Some(digest) = checksum.of(&mut BufReader::new(File::open(temporary)?))?
        {
            details.insert("checksum", digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into());
            details.insert("checksumAlgorithm", name.to_uppercase().into());
        }
        if let Some(mode) = self.mode {
            set_mode(&copy, mode)?;
        }
        Ok(details)
    }
}

impl Copier {
    pub fn new(form: CopyForm, prefix: &str) -> Self {
        Self { form, prefix: prefix.to_owned(), awaited: HashSet::new() }
    }

    pub fn accept(&mut self, record: &Record, folder: &Path) -> Result<Order, RecordError> {
        let (source, name, mode) = (whole::open(record)?, self.name(record)?, self.mode(record)?);
        let path = folder.join(&name);
        let is_taken = self.awaited.contains(&path) || path.symlink_metadata().is_ok();
        if path.is_dir() || (is_taken && self.form.if_exists == IfExists::Error) {
            let message =
                format!("{} exists already. Give the copy another name, or let it overwrite.", path.display());
            return Err(RecordError::new("HADOOPFS_54", message));
        }
        self.awaited.insert(path);
        let source_info = record.value.as_map().and_then(|fields| fields.get(FILE_INFO)).cloned();
        Ok(Order {
            name,
            source,
            mode,
            checksum: self.form.checksum,
            source_info: source_info.unwrap_or(Map::new().into()),
        })
    }

    pub fn note_published(&mut self, path: &Path) {
        self.awaited.remove(path);
    }

    fn name(&self, record: &Record) -> Result<String, RecordError> {
        let refuse = |problem: String| RecordError::new("HADOOPFS_14", format!("The copy's name {problem}."));
        let own = self.form.file_name.evaluate_text(record);
        let own = own.map_err(|error| refuse(format!("cannot be worked out: {error}")))?;
        let name = format!("{}{own}", self.prefix);
        let is_plain = !name.contains(['/', '\\', '\0']) && !matches!(own.as_str(), "" | "." | "..");
        if !is_plain || name.len() > MAX_NAME_BYTES || name.starts_with(TEMPORARY_PREFIX) {
            let rules = format!("1 to {MAX_NAME_BYTES} bytes, no slash, and no {TEMPORARY_PREFIX} at its start");
            return Err(refuse(format!("is `{name}`, but must have {rules}")));
        }
        Ok(name)
    }

    fn mode(&self, record: &Record) -> Result<Option<u32>, RecordError> {
        let Some(permissions) = &self.form.permissions else { return Ok(None) };
        let text =
            permissions.evaluate_text(record).map_err(|error| RecordError::new("HADOOPFS_55", error.to_string()))?;
        // The engine opens the copy again to make it durable.
        let mode = parse_mode(&text).filter(|mode| mode & 0o400 != 0).ok_or_else(|| {
            let message = format!("`{text}` must be permissions such as 640 or rw-r-----, which let the owner read.");
            RecordError::new("HADOOPFS_56", message)
        });
        mode.map(Some)
    }
}

fn parse_mode(text: &str) -> Option<u32> {
    let letters = if text.len() == 10 { text.strip_prefix('-')? } else { text };
    if letters.len() != 9 {
        return u32::from_str_radix(text, 8).ok().filter(|mode| *mode <= 0o777);
    }
    let add = |mode, (given, full)| (given == full || given == '-').then_some(mode << 1 | u32::from(given == full));
    letters.chars().zip("rwxrwxrwx".chars()).try_fold(0, add)
}

#[cfg(unix)]
fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn set_mode(_: &File, _: u32) -> io::Result<()> {
    Err(io::Error::other("this system has no Unix permissions, so leave Permissions blank"))
}

impl Checksum {
    pub fn of(self, input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
        Ok(Some(match self {
            Self::None => return Ok(None),
            Self::Md5 => digest::<md5::Md5>(input)?,
            Self::Sha1 => digest::<sha1::Sha1>(input)?,
            Self::Sha256 => digest::<sha2::Sha256>(input)?,
            Self::Sha512 => digest::<sha2::Sha512>(input)?,
            Self::Murmur32 => murmur3::murmur3_32(input, 0)?.to_le_bytes().into(),
            Self::Murmur128 => murmur3::murmur3_x64_128(input, 0)?.to_le_bytes().into(),
        }))
    }
}

fn digest<D: Digest>(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut digest = D::new();
    while let bytes @ [_, ..] = input.fill_buf()? {
        let length = bytes.len();
        digest.update(bytes);
        input.consume(length);
    }
    Ok(digest.finalize().to_vec())
}
