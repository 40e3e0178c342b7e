use std::process::Command;

fn main() {
    let answer = Command::new("pkg-config")
        .args(["--variable=libdir", "kf"])
        .output()
        .expect("pkg-config is not installed");
    assert!(answer.status.success(), "kf was not found; set PKG_CONFIG_PATH");
    let folder = String::from_utf8_lossy(&answer.stdout);
    println!("cargo:rustc-link-search={}", folder.trim());
    println!("cargo:rustc-link-arg=-Wl,-rpath,{}", folder.trim());
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
}
