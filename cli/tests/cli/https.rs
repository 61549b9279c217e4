//! A hub and an engine that serve HTTPS.

use std::fs;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};

use crate::{Desk, free_port, wait_until};

impl Desk {
    /// Writes `NAME.pem` of a new authority, and `cert.pem` and `key.pem` from it for loopback.
    fn certify(&self, name: &str) {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, name);
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate =
            CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
        self.write(&format!("{name}.pem"), &authority.pem());
        self.write("cert.pem", &certificate.pem());
        self.write("key.pem", &key.serialize_pem());
    }

    /// Posts the body, unless that is null. Gives nothing if no server that the authority vouches for answers.
    fn trusting(&self, authority: &str, url: &str, body: &Value) -> Option<reqwest::Response> {
        crate::rest::install_tls();
        let root = reqwest::Certificate::from_pem(&fs::read(self.path(&format!("{authority}.pem"))).unwrap()).unwrap();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([root]).build().unwrap();
        let request = if body.is_null() { client.get(url) } else { client.post(url).json(body) };
        tokio::runtime::Runtime::new().unwrap().block_on(async { request.send().await.ok() })
    }
}

#[test]
fn hub_and_engine_serve_https_and_follow_a_renewed_certificate() {
    let (desk, engine_port) = (Desk::new(), free_port());
    let (hub_url, tls) =
        (format!("https://127.0.0.1:{}", desk.port), ["--tls-cert", "cert.pem", "--tls-key", "key.pem"]);
    desk.certify("first");
    let mut command = desk.command(&[&["hub", "--data-dir", "hub", "--port", &desk.port], &tls[..]].concat());
    let _hub = crate::Process(
        command
            .stdout(fs::File::create(desk.path("hub.out")).unwrap())
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap(),
    );
    let healthy = |authority, url: &str| desk.trusting(authority, &format!("{url}/healthz"), &Value::Null).is_some();
    wait_until("the hub answers", || healthy("first", &hub_url));
    let _silent_client = std::net::TcpStream::connect(format!("127.0.0.1:{}", desk.port)).unwrap();

    let printed = fs::read_to_string(desk.path("hub.out")).unwrap();
    let code = printed.split_once(&format!("{hub_url}/setup#")).unwrap().1.split_whitespace().next().unwrap();
    let setup =
        json!({"code": code, "name": "Admin", "email": "admin@example.test", "password": "long enough password"});
    let answer = desk.trusting("first", &format!("{hub_url}/api/v1/setup"), &setup).unwrap();
    assert!(answer.headers()["set-cookie"].to_str().unwrap().contains("Secure"));
    assert!(answer.headers().contains_key("strict-transport-security"));

    let trusting = |args: &[&str]| {
        let mut command = desk.command(args);
        command.env("MILLRACE_URL", &hub_url).env("SSL_CERT_FILE", desk.path("first.pem"));
        command
    };
    let said = |args: &[&str]| String::from_utf8(trusting(args).output().unwrap().stdout).unwrap();
    let token = said(&["token", "create", "--engine"]);
    let engine = ["engine", "--hub", &hub_url, "--token", token.trim(), "--port", &engine_port, "--data-dir", "engine"];
    let (_engine, engine_url) =
        (desk.launch(trusting(&[&engine[..], &tls].concat())), format!("https://127.0.0.1:{engine_port}"));
    wait_until("the engine has registered", || said(&["engines", "list", "--json"]).contains(&engine_url));
    assert!(healthy("first", &engine_url) && !healthy("first", &hub_url.replace("https", "http")));

    desk.certify("second");
    assert!(healthy("second", &hub_url) && healthy("second", &engine_url) && !healthy("first", &hub_url));
    desk.write("key.pem", "half written");
    assert!(healthy("second", &hub_url));
    let refused = desk.run(&[&["hub", "--data-dir", "other", "--port", "0"], &tls[..]].concat());
    assert!(refused.code == 1 && refused.err.contains("cannot read a private key"), "{}", refused.err);
}
