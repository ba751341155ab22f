set -eu
: "$REQUEST_LOG" # without the mirror there is nothing to run

# init DIRECTORY DELAYS
init() {
  mkdir "$1"
  cp providers.hcl "$1/main.tf"
  printf 'provider_installation {\n  network_mirror { url = "https://mirror.example.com/%s/" }\n}\n' "$2" > "$1.tfrc"
  TF_CLI_CONFIG_FILE=$PWD/$1.tfrc "$TERRAFORM" -chdir="$1" init
}

# Each begins to download one provider, and then wants the one that the other is downloading.
init first a.zip=2,b.json=1 &
init second b.zip=2,a.json=1
wait $!
