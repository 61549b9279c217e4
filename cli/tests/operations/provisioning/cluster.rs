//! The control plane that `scripts/services` has started, as its administrator.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, fs};

use reqwest::{Certificate, Client, Method, header};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::desk::rest::install_tls;

/// One namespace of it.
pub struct Cluster {
    pub namespace: &'static str,
    kubeconfig: Value,
    http: Client,
    runtime: Runtime,
}

fn variable(name: &str) -> String {
    env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set; run this under `SERVICES=kubernetes scripts/services`"))
}

impl Cluster {
    pub fn new(namespace: &'static str) -> Self {
        install_tls();
        let kubeconfig = fs::read_to_string(variable("MILLRACE_TEST_KUBERNETES")).unwrap();
        let kubeconfig: Value = serde_saphyr::from_str(&kubeconfig).unwrap();
        let authority = kubeconfig["clusters"][0]["cluster"]["certificate-authority"].as_str().unwrap();
        let authority = Certificate::from_pem_bundle(&fs::read(authority).unwrap()).unwrap();
        let http = Client::builder().no_proxy().tls_certs_only(authority).build().unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self { namespace, kubeconfig, http, runtime }
    }

    /// The arguments are separated by spaces.
    pub fn kubectl(&self, arguments: &str) -> String {
        self.kubectl_on(&format!("--namespace {} {arguments}", self.namespace), "")
    }

    /// With this namespace as the engines'.
    pub fn apply(&self, manifest: &str) {
        self.kubectl_on(
            "apply --server-side --force-conflicts -f -",
            &manifest.replace("millrace-engines", self.namespace),
        );
    }

    /// One that has only the rights of the shipped ServiceAccount.
    pub fn agents_kubeconfig(&self) -> String {
        let token = self.kubectl_on("--namespace millrace create token millrace-agent", "");
        let mut kubeconfig = self.kubeconfig.clone();
        kubeconfig["users"][0]["user"] = json!({"token": token.trim()});
        kubeconfig.to_string()
    }

    /// `path` is one of the namespace's in the core API. The answer is null unless it is a success.
    pub fn call(&self, method: Method, path: &str, body: &Value) -> Value {
        let server = self.kubeconfig["clusters"][0]["cluster"]["server"].as_str().unwrap();
        let media_type = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let request = self.http.request(method, format!("{server}/api/v1/namespaces/{}/{path}", self.namespace));
        let request = request.bearer_auth(self.kubeconfig["users"][0]["user"]["token"].as_str().unwrap());
        let request =
            if body.is_null() { request } else { request.header(header::CONTENT_TYPE, media_type).json(body) };
        self.runtime.block_on(async {
            let response = request.send().await.unwrap();
            if response.status().is_success() { response.json().await.unwrap() } else { Value::Null }
        })
    }

    pub fn list(&self, kind: &str) -> Vec<Value> {
        self.call(Method::GET, kind, &Value::Null)["items"].as_array().unwrap().clone()
    }

    fn kubectl_on(&self, arguments: &str, input: &str) -> String {
        let kubeconfig = variable("MILLRACE_TEST_KUBERNETES");
        let mut command = Command::new(variable("MILLRACE_TEST_KUBECTL"));
        command.args(["--kubeconfig", &kubeconfig, "--cache-dir", &format!("{kubeconfig}.cache")]);
        command.args(arguments.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "kubectl {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}
