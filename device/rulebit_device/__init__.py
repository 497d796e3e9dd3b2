"""What touches a chip: toolchains, emulators and flashing."""
