//! Certificates and keys, as settings.

use std::sync::{Arc, LazyLock};

use millrace_stage::streamsets::Translation;
use millrace_stage::{Form, LongText, Secret, SettingError};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, ConfigBuilder, ConfigSide, RootCertStore, ServerConfig, WantsVerifier, WantsVersions};

const KEYSTORE: &str = "A Java keystore or truststore";

static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Arc::new(roots)
});

/// Whom a client trusts, and how it proves who it is.
#[derive(Form, Default, Clone)]
pub struct ClientTls {
    /// In PEM. If given, the server's certificate must be from this authority, and not one that the engine's host trusts.
    #[setting(label = "CA certificate", address, advanced)]
    pub ca_certificate: LongText,
    /// In PEM, for a server that asks for one.
    #[setting(advanced)]
    pub client_certificate: LongText,
    /// The client certificate's private key, in PEM.
    #[setting(advanced)]
    pub client_key: Secret,
}

/// How a stage that listens proves who it is.
#[derive(Form, Default, Clone)]
pub struct ServerTls {
    /// Whether senders must connect with TLS.
    #[setting(label = "Use TLS")]
    pub tls: bool,
    /// The chain, in PEM, with the server's own certificate first.
    #[setting(when(tls = true))]
    pub certificate: LongText,
    /// The certificate's private key, in PEM.
    #[setting(when(tls = true))]
    pub private_key: Secret,
    /// In PEM. If given, a sender must show a certificate from this authority.
    #[setting(label = "Senders' CA certificate", when(tls = true), advanced)]
    pub client_ca_certificate: LongText,
}

impl ClientTls {
    pub fn config(&self) -> Result<ClientConfig, SettingError> {
        let roots = roots("ca_certificate", &self.ca_certificate)?.unwrap_or_else(|| SYSTEM_ROOTS.clone());
        let builder = versions(ClientConfig::builder_with_provider(provider()));
        let builder = builder.with_root_certificates(roots);
        if self.client_certificate.0.trim().is_empty() {
            return Ok(builder.with_no_client_auth());
        }
        let chain = certificates("client_certificate", &self.client_certificate.0)?;
        builder.with_client_auth_cert(chain, key("client_key", &self.client_key)?).map_err(mismatch("client_key"))
    }

    /// Call it under the prefix of the stage's TLS bean.
    pub fn translate(from: &mut Translation) {
        let stores = ["keyStoreFilePath", "trustStoreFilePath"];
        let is_remote = from.get_flag("useRemoteKeyStore", false) || from.get_flag("useRemoteTrustStore", false);
        if from.get_flag("tlsEnabled", false) && (is_remote || stores.iter().any(|&store| from.has(store))) {
            from.unsupported(KEYSTORE, stores);
        }
    }
}

impl ServerTls {
    /// Nothing if TLS is off.
    pub fn config(&self) -> Result<Option<ServerConfig>, SettingError> {
        if !self.tls {
            return Ok(None);
        }
        let builder = versions(ServerConfig::builder_with_provider(provider()));
        let builder = match roots("client_ca_certificate", &self.client_ca_certificate)? {
            Some(roots) => {
                let verifier = WebPkiClientVerifier::builder_with_provider(roots, provider()).build();
                builder.with_client_cert_verifier(verifier.expect("there is a root, and no revocation list"))
            }
            None => builder.with_no_client_auth(),
        };
        let (chain, key) = (certificates("certificate", &self.certificate.0)?, key("private_key", &self.private_key)?);
        builder.with_single_cert(chain, key).map(Some).map_err(mismatch("private_key"))
    }

    /// Call it under the prefix of the stage's TLS bean. Validation then asks for the certificate in PEM.
    pub fn translate(from: &mut Translation) {
        from.flag("tls", ["tlsEnabled", "sslEnabled"], false);
    }
}

/// A password input drops line breaks, or makes spaces of them.
pub fn pem_with_line_breaks(text: &str) -> String {
    let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    if text.contains('\n') {
        return format!("{text}\n");
    }
    let line = |part: &str| match part.starts_with("BEGIN ") || part.starts_with("END ") {
        true => format!("-----{part}-----\n"),
        false => {
            let letters: Vec<_> = part.chars().filter(|letter| !letter.is_whitespace()).collect();
            letters.chunks(64).flat_map(|line| line.iter().chain(&['\n'])).collect()
        }
    };
    text.split("-----").map(line).collect()
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but it is what the database drivers use")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn versions<S: ConfigSide>(builder: ConfigBuilder<S, WantsVersions>) -> ConfigBuilder<S, WantsVerifier> {
    builder.with_safe_default_protocol_versions().expect("ring has them")
}

fn roots(field: &str, pem: &LongText) -> Result<Option<Arc<RootCertStore>>, SettingError> {
    if pem.0.trim().is_empty() {
        return Ok(None);
    }
    let mut roots = RootCertStore::empty();
    for certificate in certificates(field, &pem.0)? {
        roots.add(certificate).map_err(|error| SettingError::new(field, format!("It cannot be used: {error}.")))?;
    }
    Ok(Some(Arc::new(roots)))
}

fn certificates(field: &str, pem: &str) -> Result<Vec<CertificateDer<'static>>, SettingError> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem_with_line_breaks(pem).as_bytes()).collect();
    let message = "Give a certificate in PEM, which starts with -----BEGIN CERTIFICATE-----.";
    chain.ok().filter(|chain| !chain.is_empty()).ok_or_else(|| SettingError::new(field, message))
}

fn key(field: &str, pem: &Secret) -> Result<PrivateKeyDer<'static>, SettingError> {
    PrivateKeyDer::from_pem_slice(pem_with_line_breaks(pem.expose()).as_bytes())
        .map_err(|_| SettingError::new(field, "Give a private key in PEM, without a passphrase."))
}

fn mismatch(field: &str) -> impl FnOnce(rustls::Error) -> SettingError {
    move |error| SettingError::new(field, format!("This key cannot be used with the certificate: {error}."))
}

#[cfg(test)]
mod tests {
    use millrace_stage::{Context, json};

    use super::*;

    #[test]
    fn a_key_is_read_however_it_was_pasted_but_only_beside_its_certificate() {
        let make = || rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let (ours, other) = (make(), make());
        let fault = |key: String| {
            let settings = json!({"tls": true, "certificate": ours.cert.pem(), "private_key": key});
            let form = ServerTls::from_settings(settings.as_object().unwrap(), &Context::default()).unwrap();
            form.config().err().map(|error| error.field)
        };
        for line_break in ["\n", "\r\n", " ", ""] {
            assert_eq!(fault(ours.signing_key.serialize_pem().replace('\n', line_break)), None);
        }
        assert_eq!(fault(other.signing_key.serialize_pem()).unwrap(), "private_key");
    }
}
