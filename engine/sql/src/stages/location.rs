//! Where a stage's files are, and in what format.

use millrace_stage::ends::{ANY, Address, Given, Place, PlaceKind};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Form, Role, Secret};

use crate::backend::spark::{Files, Options};
use crate::fault::{Fault, Result};
use crate::stage::about;

pub trait Location: Form + 'static {
    const ORIGIN: About;
    const DESTINATION: About;

    fn files(&self, context: &Context) -> Result<Files>;

    fn translate(from: &mut Translation);

    fn place(given: &Given) -> Place;
}

#[derive(Form)]
pub struct Folder {
    /// A folder that every machine of the cluster has, or a URL such as `hdfs://namenode/orders`.
    #[setting(required, example = "/data/orders")]
    path: String,
}

#[derive(Form)]
pub struct Bucket {
    /// The bucket, and a folder in it.
    #[setting(required, example = "s3://warehouse/orders")]
    path: String,
    /// Spark needs Hadoop's S3A connector. Sail takes only the cluster's own, which are its `AWS_` variables.
    #[setting(default = "cluster")]
    credentials: Credentials,
    /// The key's name.
    #[setting(label = "Access key ID", required, when(credentials = "keys"))]
    access_key_id: Secret,
    /// The key itself.
    #[setting(required, when(credentials = "keys"))]
    secret_access_key: Secret,
    /// For a store other than Amazon's. Blank is the cluster's.
    #[setting(address, advanced, example = "https://minio.example.com:9000")]
    endpoint: String,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Credentials {
    #[choice(label = "The cluster's own")]
    Cluster,
    #[choice(label = "Access keys")]
    Keys,
}

impl Location for Folder {
    const ORIGIN: About = about(
        "file_origin",
        "File",
        Role::Origin,
        icondata_lu::LuFolderOpen,
        &["com_streamsets_pipeline_spark_origin_fs_FileDOrigin"],
    );
    const DESTINATION: About = about(
        "file_destination",
        "File",
        Role::Destination,
        icondata_lu::LuFolderInput,
        &["com_streamsets_pipeline_spark_destination_fs_FileWriterDDestination"],
    );

    fn files(&self, context: &Context) -> Result<Files> {
        let path = self.path.trim();
        Ok(match path.strip_prefix("file://").or_else(|| path.strip_prefix("file:")).unwrap_or(path) {
            "" => return Err(Fault::at("path", "Name a folder.")),
            url if let Some((scheme, rest)) = url.split_once("://") => in_store(scheme, rest),
            local => Files {
                store: "file://".to_owned(),
                path: tidied(&context.resolve(local).to_string_lossy()),
                options: Options::new(),
            },
        })
    }

    fn translate(from: &mut Translation) {
        from.text("path", "path", "");
        if from.has("hdfsProperties") {
            from.unsupported("Hadoop properties of a stage's own", "hdfsProperties");
        }
    }

    fn place(given: &Given) -> Place {
        let path = given.text("path");
        match path.split_once("://") {
            None => Place::folder(path.strip_prefix("file:").unwrap_or(&path)),
            Some(("file", local)) => Place::folder(local),
            Some(("s3" | "s3a" | "s3n", _)) => in_bucket(&path, ""),
            Some(_) => {
                let Address { server, path } = Address::of(&path, (8020, 8020));
                Place::new(PlaceKind::Folder, "File system", [server]).within(&path)
            }
        }
    }
}

impl Location for Bucket {
    const ORIGIN: About = about(
        "s3_origin",
        "Amazon S3",
        Role::Origin,
        icondata_lu::LuCloudDownload,
        &["com_streamsets_pipeline_spark_origin_s3_AmazonS3DOrigin"],
    );
    const DESTINATION: About = about(
        "s3_destination",
        "Amazon S3",
        Role::Destination,
        icondata_lu::LuCloudUpload,
        &["com_streamsets_pipeline_spark_destination_s3_AmazonS3DDestination"],
    );

    fn files(&self, _: &Context) -> Result<Files> {
        let (scheme, rest) = self.path.trim().split_once("://").unwrap_or(("s3", self.path.trim()));
        if !["s3", "s3a", "s3n"].contains(&scheme) || rest.is_empty() || rest.starts_with('/') {
            return Err(Fault::at("path", "Write it as s3://BUCKET/FOLDER."));
        }
        let keys = [("access.key", self.access_key_id.expose()), ("secret.key", self.secret_access_key.expose())];
        let endpoint = [("endpoint", self.endpoint.trim()), ("path.style.access", "true")];
        let mut own = Vec::new();
        own.extend(keys.into_iter().filter(|_| self.credentials == Credentials::Keys));
        own.extend(endpoint.into_iter().filter(|_| !self.endpoint.is_empty()));
        // Otherwise Hadoop would hand this login to the next session that names the bucket.
        own.extend((!own.is_empty()).then_some(("impl.disable.cache", "true")));
        let options = own.into_iter().map(|(name, value)| (format!("fs.s3a.{name}"), value.to_owned())).collect();
        Ok(Files { options, ..in_store("s3a", rest) })
    }

    fn translate(from: &mut Translation) {
        Folder::translate(from);
        let modes = [("WITH_CREDENTIALS", "keys"), ("WITH_IAM_ROLES", "cluster")];
        if from.choice("credentials", "awsConfig.credentialMode", "WITH_IAM_ROLES", &modes) == "WITH_CREDENTIALS" {
            from.text("access_key_id", "awsConfig.awsAccessKeyId", "");
            from.text("secret_access_key", "awsConfig.awsSecretAccessKey", "");
        }
        if from.get_flag("advancedConfig.useProxy", false) {
            from.unsupported("A proxy of a stage's own for Amazon S3", "advancedConfig.useProxy");
        }
    }

    fn place(given: &Given) -> Place {
        in_bucket(&given.text("path"), &given.text("endpoint"))
    }
}

/// With no endpoint it is the cluster's store, which may be any.
fn in_bucket(url: &str, endpoint: &str) -> Place {
    let server = if endpoint.is_empty() { ANY.to_owned() } else { Address::of(endpoint, (80, 443)).server };
    let path = url.split_once("://").map_or(url, |(_, path)| path);
    // Hadoop takes a login before the bucket.
    Place::new(PlaceKind::Bucket, "S3", [server]).within(path.rsplit('@').next().unwrap_or_default())
}

fn in_store(scheme: &str, rest: &str) -> Files {
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    Files { store: format!("{scheme}://{authority}"), path: tidied(path), options: Options::new() }
}

/// As the cluster spells it when it lists files.
fn tidied(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !["", "."].contains(part)) {
        if part == ".." { _ = parts.pop() } else { parts.push(part) }
    }
    parts.into_iter().flat_map(|part| ["/", part]).collect()
}

#[derive(Form)]
pub struct FormatForm {
    /// JSON has an object on each line.
    #[setting(tab = "Format", default = "parquet")]
    pub format: Format,
    /// Whether the first line names the columns.
    #[setting(default = true, when(format = "csv"))]
    header: bool,
    /// What stands between values. `\t` is a tab.
    #[setting(default = ",", required, when(format = "csv"))]
    delimiter: String,
    /// What stands round a value that holds the delimiter.
    #[setting(default = "\"", required, advanced, when(format = "csv"))]
    quote: String,
    /// What stands before a quote inside such a value.
    #[setting(default = "\"", required, advanced, when(format = "csv"))]
    escape: String,
}

#[derive(Clone, Copy, PartialEq, Choice)]
pub enum Format {
    #[choice(label = "CSV")]
    Csv,
    #[choice(label = "JSON")]
    Json,
    Parquet,
}

impl FormatForm {
    pub fn name(&self) -> &'static str {
        match self.format {
            Format::Csv => "csv",
            Format::Json => "json",
            Format::Parquet => "parquet",
        }
    }

    pub fn options(&self) -> Options {
        let (header, delimiter) = (self.header.to_string(), self.delimiter.replace("\\t", "\t"));
        let all =
            [("header", header), ("sep", delimiter), ("quote", self.quote.clone()), ("escape", self.escape.clone())];
        all.into_iter().filter(|_| self.format == Format::Csv).map(|(name, value)| (name.to_owned(), value)).collect()
    }

    pub fn translate(from: &mut Translation) {
        match from.get_text("dataFormat", "PARQUET").as_str() {
            format @ ("CSV" | "JSON" | "PARQUET") => from.set("format", format.to_lowercase()),
            format => from.unsupported(&format!("The {format} format in Transformer"), "dataFormat"),
        }
        if from.get_text("dataFormat", "") == "CSV" {
            from.flag("header", "csvHeader", true);
            from.text("delimiter", "csvDelimiter", ",");
            from.text("quote", "csvQuote", "\"");
            from.text("escape", "csvEscape", "\\");
        }
    }
}

/// The form of a stage that has a [`Location`] and then the settings of `$rest`, whose help is the stage's.
macro_rules! located_form {
    ($stage:ident, $rest:ty) => {
        pub struct $stage<L>(L, $rest);

        impl<L: Location> Form for $stage<L> {
            const HELP: &'static str = <$rest>::HELP;

            fn declare(form: &mut millrace_stage::form::FormBuilder) {
                form.flatten::<L>().tab("Files");
                form.flatten::<$rest>();
            }

            fn read(
                reader: &millrace_stage::form::FormReader<'_>,
            ) -> std::result::Result<Self, millrace_stage::SettingError> {
                Ok(Self(L::read(reader)?, <$rest>::read(reader)?))
            }
        }
    };
}
pub(super) use located_form;
