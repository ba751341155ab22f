resource "aws_medialive_multiplex_program" "news" {
  program_name = "news"
  multiplex_id = "1234567"

  multiplex_program_settings {
    program_number             = 1
    preferred_channel_pipeline = "CURRENTLY_ACTIVE"

    video_settings {
      statmux_settings {
        minimum_bitrate = 100000
      }
    }
  }
}
