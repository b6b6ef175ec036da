# The versions that scripts/setup.sh installs into .tools, each only when it is needed. All at once:
#   micromamba create -y -p ./.tools -f environment.yml
channels: [conda-forge, nodefaults]
dependencies:
  - verilator=5.052
  - yosys=0.69
  - selene=0.29
  - shellcheck=0.11
