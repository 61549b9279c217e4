//! The SFTP connection.

use std::time::Duration;

use millrace_connect::{Waiter, pem_with_line_breaks};
use millrace_model::{Stage, codes};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Connected, ConnectionType, Context, Form, LongText, Secret, SettingError, StageType};
use percent_encoding::percent_decode_str;
use url::{Host, Url};

use super::SftpOrigin;
use super::host_key::Trust;
use super::session::{Login, Proof, Server};
use super::store::join;
use crate::reading::pattern_for;

const FTP: &str = "FTP and FTPS";

/// An SFTP server, and the login for it.
#[derive(Form)]
pub struct Sftp {
    /// As `sftp://HOST:PORT/FOLDER`.
    #[setting(label = "URL", required, address, example = "sftp://files.example.com/upload")]
    url: String,
    /// The account to log in to.
    #[setting(required, address, example = "loader")]
    user: String,
    /// How the user proves who they are.
    #[setting(default = "password")]
    authentication: Authentication,
    /// The user's password.
    #[setting(required, example = "secret", when(authentication = "password"))]
    password: Secret,
    /// In OpenSSH's form or in PEM.
    #[setting(required, example = "-----BEGIN OPENSSH PRIVATE KEY----- …", when(authentication = "key"))]
    private_key: Secret,
    /// A file on the engine's host that holds the private key.
    #[setting(required, example = "/etc/millrace/sftp.key", when(authentication = "key_file"))]
    key_file: String,
    /// If the key has one.
    #[setting(when(authentication = ["key", "key_file"]))]
    passphrase: Secret,
    /// Without this, anyone between the engine and the server can pass for it, and learn the password.
    #[setting(label = "Check the host's key", default = true, address)]
    check_host_key: bool,
    /// The server's keys, one on each line: as fingerprints (`SHA256:…`), or as `ssh-keyscan` prints them. Testing the
    /// connection without any tells the fingerprint.
    #[setting(address, when(check_host_key = true))]
    host_keys: LongText,
    /// A file on the engine's host, in OpenSSH's form, whose keys for this server are accepted too.
    #[setting(label = "Known hosts file", address, advanced, when(check_host_key = true))]
    known_hosts: String,
    /// How long to wait for an answer.
    #[setting(label = "Timeout (seconds)", default = 60, min = 1, max = 86_400, advanced)]
    timeout_seconds: u32,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Authentication {
    Password,
    #[choice(label = "Private key")]
    Key,
    #[choice(label = "Private key in a file")]
    KeyFile,
}

impl Sftp {
    pub fn login(&self) -> Result<Login, SettingError> {
        let text = self.url.trim();
        if is_ftp(text) {
            return Err(SettingError::new("url", FTP).with_code(codes::UNSUPPORTED));
        }
        let message = "Write it as sftp://HOST:PORT/FOLDER, with no password in it.";
        let invalid = || SettingError::new("url", message).with_code("REMOTE_01");
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "sftp" && url.password().is_none());
        let url = url.ok_or_else(invalid)?;
        let passphrase = self.passphrase.expose().to_owned();
        Ok(Login {
            host: match url.host().ok_or_else(invalid)? {
                Host::Ipv6(address) => address.to_string(),
                host => host.to_string(),
            },
            port: url.port().unwrap_or(22),
            path: percent_decode_str(url.path()).decode_utf8_lossy().into_owned(),
            url: text.to_owned(),
            user: self.user.clone(),
            proof: match self.authentication {
                Authentication::Password => Proof::Password(self.password.expose().to_owned()),
                Authentication::Key => Proof::Key { key: pem_with_line_breaks(self.private_key.expose()), passphrase },
                Authentication::KeyFile => Proof::KeyFile { name: self.key_file.clone(), passphrase },
            },
            trust: self
                .check_host_key
                .then(|| Trust { keys: self.host_keys.0.clone(), file: self.known_hosts.clone() }),
            timeout: Duration::from_secs(self.timeout_seconds.into()),
        })
    }

    /// Call it under the prefixes of the stage's bean and of its `remoteConfig`.
    pub fn translate(from: &mut Translation) {
        let beans = ["conf.remoteConfig.connection.credentials.", "conf.remoteConfig.connection."];
        Connected::<Self>::translate(from, "connectionSelection", |from| {
            from.under(&beans, |from| {
                from.text("url", "remoteAddress", "");
                let (url, protocol) = (from.get_text("remoteAddress", ""), from.get_text("protocol", ""));
                if is_ftp(&url) || (protocol.starts_with("FTP") && !url.starts_with("sftp:")) {
                    from.unsupported(FTP, "protocol");
                }
                from.text("user", "username", "");
                if from.get_text("auth", "NONE") == "PRIVATE_KEY" {
                    let sources = [("FILE", "key_file"), ("PLAIN_TEXT", "key")];
                    match from.choice("authentication", "privateKeyProvider", "FILE", &sources).as_str() {
                        "FILE" => from.text("key_file", "privateKey", ""),
                        _ => from.text("private_key", "privateKeyPlainText", ""),
                    }
                    from.text("passphrase", "privateKeyPassphrase", "");
                } else {
                    from.text("password", "password", "");
                }
                if from.flag("check_host_key", "strictHostChecking", true) {
                    from.text("known_hosts", "knownHosts", "");
                }
                if from.get_flag("enableProxy", false) {
                    from.unsupported("SFTP through a proxy", "enableProxy");
                }
            });
        });
    }
}

impl ConnectionType for Sftp {
    const TYPE: &'static str = "sftp";
    const LABEL: &'static str = "SFTP";
    const CONTENTS: &'static str = "Files";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let server = Server::new(self.login()?, context);
        let banner = server.call(&Waiter::until_stop(context), |session| Ok(session.banner.clone()))?;
        banner.map(|banner| format!("SFTP, from {banner}")).map_err(|failure| failure.blaming("url"))
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let login = self.login()?;
        let (folder, server) = (join(".", &login.path), Server::new(login, context));
        let entries = server.call(&Waiter::until_stop(context), move |session| session.entries(&folder))?;
        let files = entries.map_err(|failure| failure.blaming("url"))?.into_iter().filter(|entry| !entry.is_folder);
        let mut names: Vec<_> = files.map(|entry| vec![entry.file.name]).collect();
        names.sort();
        names.truncate(limit);
        Ok(names)
    }

    fn reader(item: &[String]) -> Stage {
        let name = item.join("/");
        let extension = name.trim_end_matches(".gz").rsplit('.').next().unwrap_or_default().to_lowercase();
        let format = match extension.as_str() {
            "csv" | "tsv" => "delimited",
            "json" | "jsonl" | "ndjson" => "json",
            "xlsx" | "xls" => "excel",
            own @ ("xml" | "avro" | "parquet") => own,
            _ => "text",
        };
        let settings = [("pattern".to_owned(), pattern_for(&name).into()), ("format".to_owned(), format.into())];
        Stage { settings: settings.into_iter().collect(), ..Stage::new("file", SftpOrigin::ABOUT.stage_type) }
    }
}

fn is_ftp(url: &str) -> bool {
    url.split_once(':').is_some_and(|(scheme, _)| ["ftp", "ftps"].contains(&scheme.to_lowercase().as_str()))
}
