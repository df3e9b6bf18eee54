# Need for Speed at its full 240 fps.
defaults:
  - nfs
  - _self_

label: NfS 240 fps
table: nfs240
layouts:
  - boxes: "{name}/240/*.txt"
    frames: "*/240/{name}"
