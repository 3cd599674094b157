//! `veinway completions`.

use tokio::process::Command;

use super::Files;

#[tokio::test]
async fn bash_completes_subcommands_and_options() {
    let files = Files::new(&[]);
    files.write("veinway.bash", files.run("completions bash").await.exits(0).out);
    let press_tab = "source veinway.bash; COMP_WORDS=(veinway import terms --enc); COMP_CWORD=3
        _veinway veinway --enc terms; echo ${COMPREPLY[@]}";
    let bash = Command::new("bash").current_dir(&files.0).args(["-c", press_tab]).output().await;
    assert_eq!(String::from_utf8(bash.unwrap().stdout).unwrap(), "--encoding\n");

    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(files.run(&format!("completions {shell}")).await.exits(0).out.contains("dry-run"));
    }
    files.run("completions csh").await.fails_with("possible values: bash");
}
